"""How soon word2vec reaches the quality of gensim's five epochs on wiki17m, with a plot."""

import sys

import harness
from matplotlib import rc_context
from matplotlib.figure import Figure
from skipgram import SCORE_NAMES, SEEDS, SETTINGS, Lab, Options, Result, open_lab

PLOT = harness.ROOT / "docs/quality-against-time.svg"
MARGIN, MOST_EPOCHS = 0.005, 8
OURS = SETTINGS | {"output": "auto"}
Curve = dict[int, Result]  # By epochs; each is a whole run, with its own falling rate.


def climb(lab: Lab, options: Options, first: int, goal: Result, seeds: tuple[int, ...]) -> Curve:
    """Adds epochs until the scores hold the goal's."""
    curve = {}
    for epochs in range(first, MOST_EPOCHS + 1):
        curve[epochs] = lab.warpfit(options | {"epochs": epochs}, seeds)
        if curve[epochs].scores.holds(goal.scores, MARGIN):
            break
    return curve


def rows_of(dim: int, curves: dict[str, Curve], goal: Result) -> list[list[str]]:
    """Of each, the runs that hold the goal; or, if none does, the longest."""
    return [
        [
            name,
            str(dim),
            str(epochs),
            f"{run.seconds:.1f}",
            f"{goal.seconds / run.seconds:.1f}x",
            f"{run.peak_mb:.0f}",
            *run.scores.cells(),
        ]
        for name, curve in curves.items()
        for epochs, run in curve.items()
        if epochs == max(curve) or run.scores.holds(goal.scores, MARGIN)
    ]


def draw(curves: dict[str, Curve], goal: Result) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    labels = {"held_out": "Analogy accuracy, held-out half", "men": "MEN correlation"}
    for place, (score, label) in enumerate(labels.items(), 1):
        axes = figure.add_subplot(1, 2, place, xscale="log", ylabel=label)
        axes.set_xlabel("Seconds, whole process")
        axes.axhline(getattr(goal.scores, score), color="grey", linewidth=0.8, linestyle=":")
        for name, curve in curves.items():
            points = [(run.seconds, getattr(run.scores, score)) for run in curve.values()]
            axes.plot(*zip(*points, strict=True), marker="o", label=name)
        axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(curves))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "warpfit"}):
        figure.savefig(PLOT, metadata={"Date": None, "Creator": None})
    print(f"![Quality against time; each point is a whole run]({PLOT.name})\n")


def main() -> int:
    with open_lab() as lab:
        gensim = {epochs: lab.gensim(SETTINGS | {"epochs": epochs}) for epochs in (1, 2, 5)}
        goal = gensim[5]
        ours = climb(lab, OURS, 1, goal, SEEDS)
        epochs = max(ours)
        if epochs < 5:
            ours[5] = lab.warpfit(OURS, SEEDS)
        rounds = lab.warpfit(OURS | {"epochs": epochs, "in-flight": 512}, SEEDS)
        curves = {
            "successive": ours,
            "combined": climb(lab, OURS | {"method": "combined"}, 1, goal, (1,)),
            "gensim": gensim,
            "fastText": {5: lab.fasttext(SETTINGS)},
        }
        wide_goal = lab.gensim(SETTINGS | {"dim": 300})
        wide_curves = {
            "successive": climb(lab, OURS | {"dim": 300}, 1, wide_goal, (1,)),
            "gensim": {5: wide_goal},
        }

    draw(curves, goal)
    harness.print_table(
        ["", "dim", "epochs", "seconds", "speed-up", "peak MB", *SCORE_NAMES],
        rows_of(100, curves | {"`--in-flight 512`": {epochs: rounds}}, goal)
        + rows_of(300, wide_curves, wide_goal),
    )
    run = ours[epochs]
    return harness.print_targets(
        {
            f"gensim's scores, to within {MARGIN}": run.scores.holds(goal.scores, MARGIN),
            "at least 20x sooner than gensim": goal.seconds >= 20 * run.seconds,
            "under 300 MB": run.peak_mb < 300,
            "rounds at most 0.01 below lock-free, on analogy": (
                rounds.scores.analogy >= run.scores.analogy - 0.01
                and rounds.scores.held_out >= run.scores.held_out - 0.01
            ),
        }
    )


if __name__ == "__main__":
    sys.exit(main())
