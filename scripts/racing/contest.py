"""Runs one case on every engine: once to compare the results, then in interleaved rounds for the times."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import opt_einsum

from racing.engines import Engine, EngineError
from racing.peer import random_array
from racing.results import Result
from racing.suite import Case, Spec
from racing.trees import to_numpy_form

# As a share of the largest element. Engines add in different orders, so this only tells right from wrong.
TOLERANCE = {
    "float32": 1e-3,
    "complex64": 1e-3,
    "float64": 1e-10,
    "complex128": 1e-10,
    "int32": 0,
    "int64": 0,
}
# Elements compared at a time, so that the differences take no memory to speak of.
CHUNK = 1 << 20


def run_contest(
    case: Case,
    mlc: Engine,
    peers: list[Engine],
    threads: int,
    rounds: int,
    compare: bool,
    module: Engine | None = None,
) -> Result:
    """With `module`, that is timed in the executable's place, and is given what the peers are."""
    result = Result(case.suite, case.name, threads)
    own_spec = {key: value for key, value in case.spec.items() if key != "reps"} | {"threads": threads}
    with tempfile.TemporaryDirectory(prefix="mlc-race-") as name:
        folder = Path(name)
        try:
            report = mlc.run(own_spec | {"output": "/dev/null"}, folder)
            if report["dtype"] not in TOLERANCE:
                raise EngineError(f"a race cannot honour {report['dtype']}, which the peers sum differently")
            peer_spec = spec_for_peers(own_spec, report["shapes"], report["dtype"])
            if module:
                mlc, own_spec = module, peer_spec
            if compare:
                compare_results(mlc, own_spec, peers, peer_spec, folder, result)
        except EngineError as error:
            drop_out(result, mlc, error)
            return result
        result.flops = report["flops"]
        for _ in range(rounds):
            for engine in [mlc, *(peer for peer in peers if result.is_contender(peer.name))]:
                time_round(engine, own_spec if engine is mlc else peer_spec, folder, result)
    return result


def spec_for_peers(own_spec: Spec, shapes: list[list[int]], dtype: str) -> Spec:
    expr, path = to_numpy_form(own_spec["expr"].replace("→", "->"))
    if isinstance(own_spec.get("path"), list):
        path = path or own_spec["path"]
    path = path or opt_einsum.contract_path(expr, *shapes, shapes=True, optimize="auto-hq")[0]
    return {"expr": expr, "shapes": shapes, "dtype": dtype, "path": path, "threads": own_spec["threads"]}


def save_inputs(shapes: list[list[int]], dtype: str, folder: Path) -> list[str]:
    names = [str(folder / f"input{index}.npy") for index in range(len(shapes))]
    for seed, (name, shape) in enumerate(zip(names, shapes, strict=True)):
        np.save(name, random_array(shape, dtype, seed))
    return names


def compare_results(
    mlc: Engine, own_spec: Spec, peers: list[Engine], peer_spec: Spec, folder: Path, result: Result
) -> None:
    inputs = save_inputs(peer_spec["shapes"], peer_spec["dtype"], folder)
    mlc.run(own_spec | {"inputs": inputs, "output": str(folder / "mlc.npy")}, folder)
    for peer in peers:
        compare_with_mlc(peer, peer_spec | {"inputs": inputs}, folder, result)
    for array_file in folder.glob("*.npy"):
        array_file.unlink()  # Or the kernel would write them to the disk during the rounds.


def compare_with_mlc(peer: Engine, spec: Spec, folder: Path, result: Result) -> None:
    output = folder / "peer.npy"
    output.unlink(missing_ok=True)
    try:
        peer.run(spec | {"output": str(output)}, folder)
    except EngineError as error:
        drop_out(result, peer, error)
        return
    if not output.exists():
        result.unchecked.append(peer.name)
    elif not arrays_agree(folder / "mlc.npy", output):
        result.disagreeing.append(peer.name)


def arrays_agree(our_file: Path, their_file: Path) -> bool:
    ours, theirs = np.load(our_file, mmap_mode="r"), np.load(their_file, mmap_mode="r")
    if ours.shape != theirs.shape:
        return False
    ours, theirs = ours.reshape(-1), theirs.reshape(-1)
    chunks = [slice(start, start + CHUNK) for start in range(0, ours.size, CHUNK)]
    largest = np.max([np.abs(ours[chunk]).max() for chunk in chunks], initial=0)
    bound = TOLERANCE[ours.dtype.name] * largest
    # A NaN or an infinity on either side fails.
    return bool(np.isfinite(bound)) and all(
        np.abs(ours[chunk] - theirs[chunk]).max() <= bound for chunk in chunks
    )


def time_round(engine: Engine, spec: Spec, folder: Path, result: Result) -> None:
    if engine.name in result.errors:
        return
    try:
        seconds = engine.time(spec, folder)
    except EngineError as error:
        drop_out(result, engine, error)
        return
    result.seconds[engine.name] = min(seconds, result.seconds.get(engine.name, seconds))


def drop_out(result: Result, engine: Engine, error: EngineError) -> None:
    result.errors[engine.name] = str(error)
    print(f"race: {engine.name} fails {result.name}: {error}", file=sys.stderr)
