import jax
import pytest

import jfft


def is_smooth(n, largest_prime):
    for factor in range(2, largest_prime + 1):
        while n % factor == 0:
            n //= factor
    return n == 1


@pytest.mark.parametrize(("real", "largest_prime"), [(False, 11), (True, 5)])
def test_gives_the_nearest_smooth_length(real, largest_prime):
    smooth = [n for n in range(1, 1200) if is_smooth(n, largest_prime)]
    for target in range(1, 1100):
        assert jfft.next_fast_len(target, real) == min(n for n in smooth if n >= target)
        assert jfft.prev_fast_len(target, real) == max(n for n in smooth if n <= target)


def test_bad_targets_are_named():
    with pytest.raises(ValueError, match=r"jfft\.next_fast_len: target is -1"):
        jfft.next_fast_len(-1)
    with pytest.raises(TypeError, match=r"jfft\.prev_fast_len: target is traced"):
        jax.jit(jfft.prev_fast_len)(100)
