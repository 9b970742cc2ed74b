"""Threads, forks, signals and memory. A fault would hang or kill the process, so each test has its own."""

import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

import mlc_einsum

PRELUDE = """
import gc, multiprocessing, os, signal, sys, threading, time
import numpy as np
import mlc_einsum
from mlc_einsum import einsum, plan

mlc_einsum.set_num_threads(2)
square = np.arange(90_000.0).reshape(300, 300) % 11
expected = square @ square

def is_right(_=None):
    return np.array_equal(einsum("ij,jk", square, square), expected)

def run_for_days():
    wide = np.broadcast_to(np.ones((500, 1, 500)), (500, 10**9, 500))
    einsum("ikl,jkl", wide, wide)
"""


def run(script):
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(script)],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_many_threads_share_the_cache_and_a_plan():
    run("""
        from concurrent.futures import ThreadPoolExecutor
        planned = plan("ij,jk", square, square, constants=[1])

        def work(seed):
            rows, columns = np.random.default_rng(seed).integers(1, 60, 2)
            part = einsum("ij,jk", square[:rows], square[:, :columns])
            operand = np.asfortranarray(square) if seed % 3 else square
            assert np.array_equal(part, expected[:rows, :columns])
            return seed % 20 or np.array_equal(planned(operand), expected)

        with ThreadPoolExecutor(6) as pool:
            assert all(pool.map(work, range(4000)))
    """)


def test_results_depend_neither_on_the_threads_nor_on_earlier_calls():
    run("""
        noise = np.random.default_rng(1).random((40, 100_000), np.float32)
        short = noise[:, :700]
        results = set()
        for threads in [1, 2, 5]:
            mlc_einsum.set_num_threads(threads)
            assert mlc_einsum.get_num_threads() == threads
            for _ in range(12):
                results.add(einsum("ik,jk", noise, noise).tobytes() + einsum("ik,jk", short, short).tobytes())
        assert len(results) == 1
    """)


def test_forked_workers_have_threads():
    run("""
        def work_and_count_threads(_):
            large = np.ones((1500, 1500))
            return einsum("ij,jk", large, large)[0, 0] == 1500 and len(os.listdir("/proc/self/task")) > 1

        assert is_right()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert all(pool.map(is_right, range(8)))
            assert sys.platform != "linux" or all(pool.map(work_and_count_threads, range(2)))
        assert is_right()
    """)


def test_other_threads_run_during_a_job_and_ctrl_c_ends_it():
    run("""
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            run_for_days()
        except KeyboardInterrupt:
            assert is_right()
        else:
            sys.exit("it ran to its end")
    """)


def test_a_signal_handler_may_call_einsum_and_return():
    run("""
        large = np.arange(2500.0 * 2500).reshape(2500, 2500) % 7
        answers = []
        signal.signal(signal.SIGALRM, lambda *_: answers.append(is_right()))
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        while not answers:
            product = einsum("ij,jk", large, large)
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert all(answers) and np.array_equal(product, large @ large)
    """)


def test_the_process_exits_while_daemon_threads_compute():
    run("""
        def repeat():
            while is_right():
                pass
        for work in [run_for_days, repeat]:
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
    """)


def test_memory_stays_flat_on_changing_shapes():
    run("""
        import resource

        def peak_after(calls):
            for call in calls:
                a, b = square[: call % 200 + 1, :9], square[:9, : call // 200 + 1]
                einsum("ij,jk", a, b) if call % 2 else einsum(a.astype("i2"), [0, 1], b, [1, 2])
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        warm = peak_after(range(4000, 8000))
        assert peak_after(range(8000, 20_000)) < 1.1 * warm
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_few_surviving_results_keep_little_memory(monkeypatch):
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "100000")  # Or malloc may keep as much.
    run("""
        def resident():
            with open("/proc/self/statm") as figures:
                return int(figures.read().split()[1]) * os.sysconf("SC_PAGESIZE")

        before = resident()
        results = [einsum("i,j", square[0], square[1, :130]) for _ in range(1500)]
        whole = resident() - before
        results = results[::7]
        assert resident() - before < whole / 2
    """)


def test_the_import_leaves_it_open_whose_openmp_is_used():
    script = "import sys; from mlc_einsum import *; assert 'mlc_einsum._native' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_package_brings_the_command():
    command = Path(sysconfig.get_path("scripts")) / "mlc"
    assert mlc_einsum.__version__ in subprocess.check_output([command, "--version"], text=True)
    subprocess.run([command, "einsum", "ij,jk", "--dims", "9,8,7", "--reps", "1", "--check"], check=True)
