name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # As root, like Gradescope, so that the tests of the uid drop run too.
      - run: sudo .ci/run
