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
FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
STYLE = """
body { padding: 0 } h1 { margin: 8px 20px 0; font-size: 18px; font-weight: 500 }
body > section, h2, .controls, .modebar, .pair ~ .pair { display: none !important }
.pair { grid-template-columns: 450px 350px; column-gap: 0 } .plot { height: 365px }
"""
# Shows one rollout, with the learning curve as far as it had come.
CHOOSE = """async ([index, caption]) => {
  const session = SESSIONS[0], past = index + 1 >= session.summary.best_rollout;
  byId("title").textContent = caption;
  byId("rollout").selectedIndex = index;
  byId("rollout").onchange();
  const visible = byId("arm").data.map((trace) => past || trace.name !== "best rollout");
  const view = { "legend.x": 0.03 };
  for (const axis of "xyz") {
    view[`scene.${axis}axis.showticklabels`] = false;
    view[`scene.${axis}axis.title.text`] = "";
  }
  await Plotly.update("arm", { visible }, view);
  const upTo = ([x, y]) => [x, y].map((values) => values.filter((_, i) => x[i] <= index + 1));
  const [explored, checked] = [session.explored, session.checked].map(upTo);
  const costs = session.motions.map((motion) => Math.log10(motion.cost));
  await Plotly.update(
    "curve",
    { x: [explored[0], checked[0], []], y: [explored[1], checked[1], []], "marker.size": 12 },
    { "yaxis.range": [Math.min(...costs) - 0.2, Math.max(...costs) + 0.2], "margin.r": 25 },
  );
}"""
SEEK = "(step) => { byId('time').value = step; byId('time').oninput(); }"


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
        page.evaluate(CHOOSE, [index, caption])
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
        page.evaluate("Promise.all(['arm', 'curve'].map((id) => Plotly.Plots.resize(id)))")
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
