"""Builds and runs the benchmarks, and prints their tables as Markdown.

Fails if the crates disagree, if the model of the M4F counts other instructions than QEMU, or if condgauss
has lost ground to its rivals on the M4F. With --quick, it stops after the tables that show that.
"""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict

from elftools.elf.elffile import ELFFile

M4F, M0 = "thumbv7em-none-eabihf", "thumbv6m-none-eabi"
STEPS = ["tilt", "battery", "motor", "tracker", "attitude", "box", "dense"]
QUERIES = ["condition2+2", "condition9+6", "ln_pdf4", "ln_pdf15"]
# The best rival's cycles over ours at opt-level 3, losses included. Each may fall by the share SLACK before the run fails.
LEADS = {
    **{"tilt": 0.28, "battery": 0.35, "motor": 0.49, "tracker": 0.67, "attitude": 0.84, "box": 1.96, "dense": 1.19},
    "Step": 0.51,
    **{"Inertial step": 1.12, "Gated fix": 1.11, "Compass holding tilt": 0.78, "Wheels": 0.93, "Barometer": 0.70, "Reset": 2.28},
}
SLACK = 0.03
OURS, NALGEBRA = "condgauss", "unchecked nalgebra"
HAS_EIGEN = shutil.which("arm-none-eabi-g++") and os.path.isdir("/usr/include/eigen3")

# By crate, then by workload.
Figures = dict[str, dict[str, float]]


def rows(*command: str, **environment: str) -> list[list[str]]:
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{' '.join(command)} failed")
    return [line.split(",") for line in done.stdout.splitlines()]


def cargo(verb: str, program: str, *options: str, profile: str = "release", **environment: str) -> list[list[str]]:
    common = ["--quiet", "--locked", "--target-dir=target", f"--profile={profile}"]
    return rows("cargo", verb, *common, f"--bin={program}", *options, **environment)


def column(table: list[list[str]], index: int) -> Figures:
    figures: Figures = defaultdict(dict)
    for row in table:
        figures[row[1]][row[0]] = float(row[index])
    return figures


def modelled(program: str, profile: str) -> list[Figures]:
    """Instructions, cycles and stack."""
    table = rows(sys.executable, "m4-cycles", f"target/{M4F}/{profile}/{program}")[1:]
    return [column(table, index) for index in (2, 3, 4)]


def on_m4f(profile: str) -> Figures:
    """Cycles."""
    counted = column(cargo("run", "firmware", f"--target={M4F}", *["--features=eigen"] * bool(HAS_EIGEN), profile=profile), 2)
    instructions, cycles, _ = modelled("firmware", profile)
    for name, row in counted.items():
        for workload, count in row.items():
            # QEMU's count is the mean of the next 40 calls, and has their loop in it.
            if abs(instructions[name][workload] - count) > 0.02 * count + 20:
                sys.exit(f"{name}, {workload}: the model ran {instructions[name][workload]} instructions, and QEMU {count}")
    return cycles


def image(program: str, profile: str, *options: str, **environment: str) -> dict[str, float]:
    """The flash of a whole filter, its deepest stack, and the cycles of each call."""
    cargo("build", program, "--package=whole", f"--target={M4F}", *options, profile=profile, **environment)
    path = f"target/{M4F}/{profile}/{program}"
    *calls, last = rows(sys.executable, "m4-cycles", path)[1:]
    if last[0] != "finished":
        sys.exit(f"{program} stopped early")
    with open(path, "rb") as file:
        flash = sum(segment["p_filesz"] for segment in ELFFile(file).iter_segments("PT_LOAD"))
    return {"Flash bytes": flash, "Stack bytes": max(int(row[3]) for row in calls)} | {row[0].capitalize(): int(row[2]) for row in calls}


def whole(title: str, name: str, profiles: dict[str, str], **environment: str) -> dict[str, float]:
    """Prints the table, and returns the best rival's cycles over ours for each call in the first profile."""
    columns, images = [], []
    for profile, suffix in profiles.items():
        ours, *peers = (image(f"{name}_{crate}", profile, **environment) for crate in (OURS, "adskalman", "by_hand"))
        lean = image(f"{name}_{OURS}", profile, "--no-default-features", **environment)
        columns += [crate + suffix for crate in (OURS, "adskalman", "By hand")]
        images += [{"Flash bytes": ours["Flash bytes"], "The same without `singular`": lean["Flash bytes"]} | ours, *peers]
    table(title, columns, {figure: [f"{i[figure]:,}" if figure in i else "" for i in images] for figure in images[0]})
    ours, *peers = images[:3]
    return {call: min(peer[call] for peer in peers) / ours[call] for call in peers[0] if not call.endswith("bytes")}


def conveniences(profiles: dict[str, str]) -> None:
    images = {OURS + suffix: image("navigator_example", profile) for profile, suffix in profiles.items()}
    table("The example `navigator`", list(images), {figure: [f"{i[figure]:,}" for i in images.values()] for figure in images[OURS]})
    images = {OURS + suffix: image("storage", profile) for profile, suffix in profiles.items()}
    table("Storing 15 states", list(images), {figure: [f"{i[figure]:,}" for i in images.values()] for figure in images[OURS]})
    if any(i["Stack bytes"] > 6000 or i["Flash bytes"] > 30_000 for i in images.values()):
        sys.exit("storage takes more than docs/storage.md says")
    cycles = image("conveniences", "release")
    pairs = {"Turn model, 5 states, by `Dual<5>`": ("Turn by hand", "Turn")}
    pairs |= {f"`{queue}`, {n} states": (f"Step{n}", f"{queue}{n}") for queue in ("History", "Horizon") for n in (4, 15)}
    pairs |= {f"A `Mixture` of two modes, {n} states": (f"One{n}", f"Two{n}") for n in (4, 15)}
    lines = {name: [f"{cycles[a]:,}", f"{cycles[b]:,}", f"{cycles[b] / cycles[a] - 1:+.0%}"] for name, (a, b) in pairs.items()}
    table("Modelled cycles", ["Without", "With", "Extra"], lines | {"`sin_cos`": ["", f"{cycles['Sin_cos']:,}", ""]})


def table(title: str, columns: list[str], lines: dict[str, list[str]]) -> None:
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in lines.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def lead(figures: Figures, workload: str) -> float:
    crates = (row for name, row in figures.items() if not name.startswith((OURS, "unchecked")))
    return min(row[workload] for row in crates) / figures[OURS][workload]


def compare(title: str, figures: Figures, workloads: list[str]) -> None:
    lines = {name: [f"{row[w]:,.0f}" if w in row else "" for w in workloads] for name, row in figures.items()}
    lines["**Best other crate / condgauss**"] = [f"**{lead(figures, workload):.2f}**" for workload in workloads]
    table(title, workloads, lines)


def calls() -> None:
    cargo("build", "calls", f"--target={M4F}")
    runs = [dict(cargo("run", "calls")) for _ in range(3)]
    lines: dict[str, list[list[str]]] = defaultdict(lambda: [[], [], [], []])
    for region, _, cycles, stack in rows(sys.executable, "m4-cycles", f"target/{M4F}/release/calls")[1:]:
        (name, _, count), nanoseconds = region.split(";"), min(float(run[region]) for run in runs)
        cells = [f"{int(cycles):,}", f"{int(cycles) / int(count):.0f}", f"{int(stack):,}", f"{max(nanoseconds, 1):,.0f}"]
        for column_of_sizes, cell in zip(lines[name], cells):
            column_of_sizes.append(cell)
    columns = ["Modelled cycles", "per multiplication", "Stack bytes", "Host ns"]
    table("At 4 / 15 / 24 states", columns, {f"`{name}`": [" / ".join(sizes) for sizes in line] for name, line in lines.items()})


def growth() -> None:
    sizes, lines = ["4", "8", "16", "32", "64"], defaultdict(list)
    for size in ["3", *sizes]:  # the first builds the dependencies, and is not reported
        start = time.monotonic()
        cargo("build", "growth", f"--target={M4F}", STATES=size)
        seconds = time.monotonic() - start
        _, cycles, stack = (figures[OURS] for figures in modelled("growth", "release"))
        lines["`predict`, modelled cycles"].append(f"{cycles['predict']:,.0f}")
        lines["per N³"].append(f"{cycles['predict'] / int(size) ** 3:.1f}")
        lines["`update`, modelled cycles"].append(f"{cycles['update']:,.0f}")
        lines["per MN²"].append(f"{cycles['update'] / 3 / int(size) ** 2:.1f}")
        lines["Stack bytes"].append(f"{max(stack.values()):,.0f}")
        lines["Compile time, s"].append(f"{seconds:.0f}")
    table("States, dense, M = 3", sizes, {name: cells[1:] for name, cells in lines.items()})


def main() -> None:
    quick = sys.argv[1:] == ["--quick"]
    profiles = {"release": ""} | ({} if quick else {"small": ', `"s"`'})
    cycles = on_m4f("release")
    print("## Everyday filters\n")
    compare("Modelled cycles", cycles, STEPS)
    leads = {workload: lead(cycles, workload) for workload in STEPS}
    print("## Whole filters\n")
    leads |= whole("Altimeter, 4 states", "altimeter", profiles) | whole("Navigator, 15 states", "navigator", profiles)
    if behind := [f"{name} ({now:.2f})" for name, now in leads.items() if now < LEADS[name] * (1 - SLACK)]:
        sys.exit(f"condgauss has lost ground on {', '.join(behind)}")
    if not quick:
        whole("Navigator, 24 states", "navigator", profiles, STATES="24")
    print("## What the conveniences cost\n")
    conveniences(profiles)
    if quick:
        return

    m0 = column(cargo("run", "firmware", f"--target={M0}"), 2)
    # The best of several runs, since the machine can be busy for the whole of one measurement.
    runs = [cargo("run", "host") for _ in range(5)]
    timed = [min(same, key=lambda row: float(row[3])) for same in zip(*runs)]
    host = {f"Host, `{kind}`": column([row for row in timed if row[2] == kind], 3) for kind in ("f32", "f64")}
    machines = {'Cortex-M4F at `"s"`, cycles': on_m4f("small"), "Cortex-M0, instructions": m0} | {f"{name}, ns": f for name, f in host.items()}
    lines = {name: [f"{f[OURS][w]:,.0f} (**{lead(f, w):.2f}**)" for w in STEPS] for name, f in machines.items()}
    fixed = m0[f"{OURS} constant gain"]
    lines["Cortex-M0, `ConstantGain`"] = [f"{fixed[w]:,.0f}" if w in fixed else "" for w in STEPS]
    table("condgauss (**best other crate / condgauss**)", STEPS, lines)

    ratios = {name: [f"{f[NALGEBRA][q] / f[OURS][q]:.2f}" for q in QUERIES] for name, f in ({"Cortex-M4F": cycles} | host).items()}
    table("Unchecked nalgebra / condgauss", QUERIES, ratios)
    print("## Every call\n")
    calls()
    growth()


if __name__ == "__main__":
    main()
