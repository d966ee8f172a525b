"""The one way in which a child command is run."""

import os
import select
import sys

import pytest

from goldgate.formats.files import MB
from goldgate.targets.process import MAX_OUTPUT_MB, Finished, run_command
from targets.servers import PATIENCE


def test_text_goes_to_the_shell_and_a_list_does_not():
    assert run_command("echo $((1 + 2)); echo no >&2; exit 4", PATIENCE) == Finished(4, "3\n", "no\n")
    assert run_command(["echo", "$((1 + 2))"], PATIENCE).stdout == "$((1 + 2))\n"


@pytest.mark.parametrize("size", [0, 200_000])
def test_input_reaches_the_command_and_need_not_be_read(size):
    assert run_command(["cat"], PATIENCE, stdin="é" * size).stdout == "é" * size
    assert run_command(["true"], PATIENCE, stdin="é" * size).code == 0


def test_output_is_cut_at_its_limit():
    ran = run_command([sys.executable, "-c", f"print('x' * {MAX_OUTPUT_MB * MB * 2})"], PATIENCE)
    assert (ran.code, len(ran.stdout)) == (0, MAX_OUTPUT_MB * MB)


def test_a_missing_program_is_told_from_a_timeout(tmp_path):
    with pytest.raises(FileNotFoundError):
        run_command([str(tmp_path / "none")], PATIENCE)


def test_a_timeout_ends_what_the_command_started(tmp_path):
    os.mkfifo(tmp_path / "held")
    with open(os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as held:
        with pytest.raises(TimeoutError):
            run_command("(echo up; sleep 60) > held & wait", 1, folder=tmp_path)
        assert held.read(3) == b"up\n"
        assert select.select([held], [], [], PATIENCE)[0]
        assert held.read(1) == b""
