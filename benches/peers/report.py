"""Builds and runs the benchmarks, and prints their tables as Markdown.

Fails if the crates disagree, or if a Rust crate takes as few modelled cycles as condgauss at
opt-level 3. With --quick, it stops after those tables.
"""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict

M4F, M0 = "thumbv7em-none-eabihf", "thumbv6m-none-eabi"
TIDY = ["track4", "dense6", "track9", "ins15", "dense15"]
UNTIDY = ["rebuilt4", "rebuilt15", "correlated6", "correlated15", "attitude15"]
QUERIES = ["condition2+2", "condition9+6", "ln_pdf4", "ln_pdf15"]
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
    """Cycles, stack and flash."""
    table = rows(sys.executable, "m4-cycles", f"target/{M4F}/{profile}/{program}")[1:]
    return [column(table, index) for index in (3, 4, 5)]


def on_m4f(profile: str, *options: str) -> list[Figures]:
    """Instructions, cycles, stack and flash."""
    counted = cargo("run", "firmware", f"--target={M4F}", *options, *["--features=eigen"] * bool(HAS_EIGEN), profile=profile)
    return [column(counted, 2), *modelled("firmware", profile)]


def table(title: str, columns: list[str], lines: dict[str, list[str]]) -> None:
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in lines.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def lead(figures: Figures, workload: str) -> float:
    crates = (row for name, row in figures.items() if not name.startswith((OURS, "unchecked")))
    return min(row[workload] for row in crates) / figures[OURS][workload]


def compare(title: str, figures: Figures, workloads: list[str], relative: bool = False) -> None:
    def cell(row: dict[str, float], workload: str) -> str:
        if workload not in row:
            return ""
        return f"{row[workload] / figures[OURS][workload]:.2f}" if relative else f"{row[workload]:,.0f}"

    lines = {name: [cell(row, workload) for workload in workloads] for name, row in figures.items()}
    if relative:
        lines[OURS] = [f"{figures[OURS][workload]:,.0f} ns" for workload in workloads]
    lines["**Best other crate / condgauss**"] = [f"**{lead(figures, workload):.2f}**" for workload in workloads]
    table(title, workloads, lines)


def growth() -> None:
    sizes, lines = ["4", "8", "16", "32", "64"], defaultdict(list)
    for size in ["3", *sizes]:  # the first builds the dependencies, and is not reported
        start = time.monotonic()
        cargo("build", "growth", f"--target={M4F}", STATES=size)
        seconds = time.monotonic() - start
        cycles, stack, _ = (figures[OURS] for figures in modelled("growth", "release"))
        lines["`predict`, modelled cycles"].append(f"{cycles['predict']:,.0f}")
        lines["per N³"].append(f"{cycles['predict'] / int(size) ** 3:.1f}")
        lines["`update`, modelled cycles"].append(f"{cycles['update']:,.0f}")
        lines["per MN²"].append(f"{cycles['update'] / 3 / int(size) ** 2:.1f}")
        lines["Stack bytes"].append(f"{max(stack.values()):,.0f}")
        lines["Compile time, s"].append(f"{seconds:.0f}")
    table("States, dense, M = 3", sizes, {name: cells[1:] for name, cells in lines.items()})


def main() -> None:
    instructions, cycles, stack, flash = on_m4f("release")
    print("## Cortex-M4F\n")
    compare("Modelled cycles", cycles, TIDY)
    compare("Instructions", instructions, TIDY)
    compare("Stack bytes", stack, TIDY)
    compare("Flash bytes", flash, TIDY)
    print("## Less tidy filters\n")
    compare("Modelled cycles", cycles, UNTIDY)
    table("Modelled cycles", ["4 states", "15 states"], {"`Covariance::new`": [f"{cycles[OURS][n]:,.0f}" for n in ("new4", "new15")]})
    if behind := [workload for workload in TIDY + UNTIDY if lead(cycles, workload) <= 1]:
        sys.exit(f"condgauss is not the fastest crate on {', '.join(behind)}")
    if sys.argv[1:] == ["--quick"]:
        return

    _, small_cycles, _, small_flash = on_m4f("small")
    print('## Cortex-M4F at `opt-level = "s"`\n')
    compare("Modelled cycles", small_cycles, TIDY)
    compare("Flash bytes", small_flash, TIDY)
    print("## Cortex-M4F with `-C target-cpu=cortex-m4`\n")
    tuned = f"--config=target.{M4F}.rustflags=['-Ctarget-cpu=cortex-m4']"
    compare("Modelled cycles", on_m4f("release", tuned)[1], TIDY)
    print("## Cortex-M0\n")
    compare("Instructions", column(cargo("run", "firmware", f"--target={M0}"), 2), TIDY)

    # The best of several runs, since the machine can be busy for the whole of one measurement.
    runs = [cargo("run", "host") for _ in range(5)]
    timed = [min(same, key=lambda row: float(row[3])) for same in zip(*runs)]
    host = {kind: column([row for row in timed if row[2] == kind], 3) for kind in ("f32", "f64")}
    print("## Host\n")
    for kind, figures in host.items():
        compare(f"Time in `{kind}`, over condgauss's", figures, TIDY, relative=True)

    print("## Conditioning and densities\n")
    machines = {"Cortex-M4F": cycles} | {f"Host, `{kind}`": figures for kind, figures in host.items()}
    ratios = {name: [f"{f[OURS][q] / f[NALGEBRA][q]:.2f}" for q in QUERIES] for name, f in machines.items()}
    table("condgauss / unchecked nalgebra", QUERIES, ratios)
    print("## Growth\n")
    growth()


if __name__ == "__main__":
    main()
