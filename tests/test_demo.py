import re

import matplotlib.image
import pytest

from jfft import demo
from tests.helpers import run_python

pytestmark = pytest.mark.optimised


@pytest.mark.slow
def test_reconstruction_improves_the_slice(tmp_path, capsys):
    figure = tmp_path / "figure.png"
    demo.main(["--output", str(figure)])
    output = capsys.readouterr().out
    before, after = map(float, re.search(r"PSNR: (\S+) dB before, (\S+) dB after", output).groups())
    assert before < 27
    assert after > 32
    assert re.search(r"Time per step: \S+ ms with jfft, \S+ ms with jnp.fft", output)
    assert "Band: 800 to 1200 Hz before, 300 to 3400 Hz after" in output
    assert matplotlib.image.imread(figure).std() > 0.1


@pytest.mark.parametrize(
    "arguments", [["--steps", "0"], ["--output", "missing/figure.png"], ["--output", "figure.foo"]]
)
def test_bad_arguments_stop_it_before_any_work(arguments, capsys):
    with pytest.raises(SystemExit):
        demo.main(arguments)
    assert f"error: {arguments[0]} is" in capsys.readouterr().err


def test_is_an_attribute_of_the_package():
    assert run_python("import jfft; print(jfft.demo.__name__)") == "jfft.demo\n"
