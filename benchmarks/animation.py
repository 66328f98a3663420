"""Make docs/images/learning.gif, by filming the report of a default session in Chromium.

python -m benchmarks.animation
"""

import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from pi2_ddp_ros import Config, Journal, learn
from pi2_ddp_ros.costs import Miss
from pi2_ddp_ros.results.wording import amount, quantity

TASK, TARGET = "friction", Path(__file__).parents[1] / "docs" / "images" / "learning.gif"
SIZE = {"width": 800, "height": 400}
FLAGS = ["--disable-background-networking"]
STYLE = """
body { padding: 0 } h1 { margin: 8px 20px 0; font-size: 18px; font-weight: 500 }
body > :not(h1, #replay), h2, .controls, .under, .signals, figcaption output { display: none }
.stage { grid-template-columns: 450px 335px; gap: 0; align-items: center }
#view { height: 365px; border: none }
"""
# Shows one rollout, with the learning curve as far as it had come.
CHOOSE = """([number, caption]) => {
  const { explored, checked, summary, motions } = FIRST;
  byId("title").textContent = caption;
  replay.best = number < summary.best_rollout ? null : motions[summary.best_rollout - 1];
  replay.show(number);
  const upTo = (points) => points.filter(([rollout]) => rollout <= number);
  const series = [
    { name: "exploring", points: upTo(explored), color: GREY, dots: true },
    { name: "without noise", points: upTo(checked), color: BLUE, dots: true },
  ];
  const levels = motions.map(({ cost }) => ({ value: cost, color: "none" }));
  const x = { ...BY_ROLLOUT, range: paddedRange([1, summary.rollouts]) };
  document.querySelector(".stage > figure")?.remove();
  const chart = new Chart({ ...byRollout("Cost", series, levels), x, height: 290 });
  document.querySelector(".stage").append(chart.element);
}"""
SEEK = "(step) => replay.seekStep(step)"


def frames(page, folder):
    """Yield each picture, and for how many milliseconds it stays."""
    journal = Journal(folder)
    steps = journal.setup["steps"]
    for index, batch in enumerate(journal.batches()):
        miss = Miss(**batch.record["misses"][0])
        caption = (
            f"Rollout {index + 1}: cost {amount(batch.rollouts.costs[0])}, "
            f"ending {quantity(miss.error, miss.unit)} from the goal"
        )
        page.evaluate(CHOOSE, [index + 1, caption])
        for step in [*range(0, steps, 2), steps]:
            page.evaluate(SEEK, step)
            yield (
                Image.open(BytesIO(page.screenshot())).convert("RGB"),
                900 if step == steps else 100,
            )


def main():
    with TemporaryDirectory() as scratch, sync_playwright() as driver:
        learn(Config.load(TASK), out=scratch)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport=SIZE, offline=True)
        page.goto(Path(scratch, "report.html").as_uri())
        page.add_style_tag(content=STYLE)
        pictures, durations = zip(*frames(page, Path(scratch)), strict=True)
    # One palette for all frames lets the file hold only what changes.
    both = Image.new("RGB", (SIZE["width"], 2 * SIZE["height"]))
    both.paste(pictures[0])
    both.paste(pictures[-1], (0, SIZE["height"]))
    palette = both.quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures
    )
    first.save(TARGET, save_all=True, append_images=rest, duration=[*durations[:-1], 2500], loop=0)
    print(f"Wrote {TARGET}: {len(pictures)} frames, {TARGET.stat().st_size / 1e3:.0f} kB")


if __name__ == "__main__":
    main()
