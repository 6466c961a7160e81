#!/usr/bin/env bash
# Rehearses Gradescope in a clean Debian root: setup.sh twice, then run_autograder on each reference and blank file.
# Run as root from the project's root, after `make`. Needs debootstrap, unzip and a network.
# Usage: benchmarks/rehearse.sh [PREFIX]   PREFIX is a Python 3.15 installation, for where uv can't download one.
set -euo pipefail
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

debootstrap --variant=minbase --include=python3,ca-certificates bookworm "$root" >/dev/null
# This machine's way to the network: its name server, its hosts and the certificates that it trusts.
cp /etc/resolv.conf /etc/hosts "$root/etc/"
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host-certificates.crt"
settings=(PATH=/usr/sbin:/usr/bin HOME=/root {SSL_CERT_FILE,PIP_CERT}"=/etc/host-certificates.crt")
if [ $# -gt 0 ]; then
    cp -a "$1/." "$root/opt/python"
    settings+=(UV_PYTHON=/opt/python/bin/python3.15)
fi

inside() {
    unshare --mount --mount-proc="$root/proc" chroot "$root" env -i "${settings[@]}" "$@"
}

expect_score() {
    rm -rf "$root/autograder/submission" "$root/autograder/results"
    mkdir "$root/autograder/submission" "$root/autograder/results"
    echo '{}' >"$root/autograder/submission_metadata.json"
    cp "$1" "$root/autograder/submission/"
    inside /autograder/run_autograder
    score=$(inside python3 -c 'import json; print(round(json.load(open("/autograder/results/results.json"))["score"]))')
    echo "$1 scores $score, and should score $2"
    [ "$score" = "$2" ]
}

rehearse() {
    rm -rf "$root/autograder"
    mkdir "$root/autograder"
    unzip -q "dist/$1-gradescope.zip" -d "$root/autograder/source"
    cp "$root/autograder/source/run_autograder" "$root/autograder/"
    inside /autograder/source/setup.sh >/dev/null
    inside /autograder/source/setup.sh >/dev/null
    expect_score "reference/$2" "$3"
    expect_score "student_template/$2" 0
}

rehearse stopped-car stopped_car/my_hw6.py 80
rehearse mountain-car mountain_car/submission.py 50
