"""Watch one episode of an agent, in a window or as a GIF."""

import autograder  # noqa: F401  (first, because it says so if Python is too old)

# isort: split
import os
import sys
from pathlib import Path

import click
from PIL import Image

import agents
import util

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
STEPS_A_FRAME, FRAME_MILLISECONDS = 2, 60


@click.command(help=__doc__)
@click.option("--agent", "name", type=click.Choice(("naive", *agents.AGENTS)), required=True)
@agents.max_speed_option
@click.option(
    "--save",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Write a GIF instead of opening a window.  [default: output/AGENT.gif]",
)
@agents.needs_submission
def main(name: str, max_speed: float | None, save: str | None) -> None:
    mdp, agent = agents.build(name, max_speed)
    if name != "naive":
        agents.load_weights(name, max_speed, agent)
    if save is None and sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        print("There is no screen to open a window on, so the episode is saved instead.")
        save = ""
    if save is not None:
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    mdp.env.render_mode = "human" if save is None else "rgb_array"

    import pygame

    frames, steps, solved = [], 0, False
    for _, _, solved in util.play(mdp, agent, train=False):
        if save is None:
            mdp.env.render()
            if pygame.event.get(pygame.QUIT):
                break
        elif steps % STEPS_A_FRAME == 0 or solved:
            frames.append(Image.fromarray(mdp.env.render()).convert("P", dither=Image.Dither.NONE))
        steps += 1
    mdp.env.close()
    print(f"The car {'reached' if solved else 'did not reach'} the goal in {steps} steps.")
    if frames:
        path = Path(save or agents.output_path(name, max_speed, ".gif"))
        path.parent.mkdir(parents=True, exist_ok=True)
        frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_MILLISECONDS, loop=0)
        print(f"Saved {path}.")


if __name__ == "__main__":
    main()
