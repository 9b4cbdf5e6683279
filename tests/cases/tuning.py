"""Writes tuning.json, whose answers owe nothing to the crate. Needs mpmath, SciPy, FilterPy and pykalman.

Inputs have few digits, or are rounded to f32, so that both types get the same problem.
"""

import json
from pathlib import Path

import mpmath as mp
import numpy as np
from filterpy.kalman import IMMEstimator, KalmanFilter
from pykalman import KalmanFilter as Em
from scipy.linalg import block_diag, solve_discrete_are

rng = np.random.default_rng(1)
mp.mp.dps = 60


def single(x):
    return np.asarray(x, dtype=np.float32).astype(float)


def discretised(name, a, root, dt):
    """Van Loan's exponential, with enough digits to outlast its cancellation."""
    a, root, dt, n = single(a), single(root), float(single(dt)), len(a)
    with mp.workdps(200 + int(abs(a).sum(axis=1).max() * dt)):
        block = mp.matrix(np.block([[-a, 0 * a], [0 * a, a.T]]).tolist())
        block[:n, n:] = mp.matrix(root.tolist()) * mp.matrix(root.tolist()).T
        whole = mp.expm(block * dt)
        f = whole[n:, n:].T
        q = f * whole[:n, n:]
        positive = [x for x in mp.eigsy((q + q.T) / 2, eigvals_only=True) if x > mp.mpf(10) ** -150]
        ln_determinant = float(sum(map(mp.log, positive)))
    f, q = (np.array(m.tolist(), dtype=float) for m in (f, q))
    return dict(name=name, a=a, root=root, dt=dt, f=f, q=q, rank=len(positive), ln_determinant=ln_determinant)


def discretise():
    last, chain = np.diag([0, 0, 0, 1.0]), np.eye(4, k=1)
    for dt in (1e-3, 0.25, 300):
        yield discretised(f"integrators over {dt}", chain, last, dt)
    yield discretised("stiff beside slow", np.diag([-200, -2e4, -1e-3, 0]), np.eye(4), 0.02)
    yield discretised("stiff drives slow", chain + np.diag([0, -0.01, -200, -2e4]), last, 0.02)
    yield discretised("springs", block_diag([[0, 1], [-1e4, -0.5]], [[0, 1], [-1, 0]]), np.diag([0, 1, 0, 2]), 0.3)
    yield discretised("noise that reaches two directions", -np.eye(4) + np.eye(4, k=3), np.outer([1, 2, 3, 4], last[3]), 2)
    for n in range(6):
        yield discretised(f"dense {n}", rng.normal(size=(4, 4)) - np.eye(4), rng.normal(size=(4, 4)), 3.0 ** (n - 4))


def steady(name, f, q_root, h, r_root):
    f, q_root, h, r_root = map(single, (f, q_root, h, r_root))
    r = r_root @ r_root.T
    p = solve_discrete_are(f.T, h.T, q_root @ q_root.T, r)
    return dict(name=name, f=f, q_root=q_root, h=h, r_root=r_root, p=p, gain=np.linalg.solve(h @ p @ h.T + r, h @ p).T)


def steady_state():
    track, push, both = np.eye(4) + np.eye(4, k=2) / 8, np.diag([0, 0, 1.0, 1]), np.eye(2, 4)
    for sd in (1e3, 1, 1e-4):
        yield steady(f"a track pushed by {sd}", track, push * sd, both, np.eye(2))
    yield steady("an exact reading", track, np.eye(4), both, np.diag([0, 1]))
    yield steady("growth without noise", np.diag([2, -1.5, 0.5, 0.9]), np.diag([0, 0, 0, 1]), np.ones((2, 4)), np.eye(2))
    yield steady("four integrators", np.eye(4) + np.eye(4, k=1) / 64, np.diag([0, 0, 0, 1]), np.eye(2, 4) * [[1], [0]], np.eye(2))
    units = np.diag([1e3, 1e-3, 1, 1e-5])
    yield steady("mixed units", units @ track @ np.linalg.inv(units), units @ push, both @ np.linalg.inv(units), np.eye(2))
    for n in range(6):
        yield steady(f"dense {n}", rng.normal(size=(4, 4)) * 0.7, *(rng.normal(size=size) for size in ((4, 4), (2, 4), (2, 2))))


def truncate():
    bounds = [(1, None), (-3, None), (0, None), (40, None), (None, -40), (1000, None), (-1, 2), (-6, 5), (5, 6)]
    for lower, upper in bounds + [(40, 40 + 2**-7), (0.5, 0.5 + 2**-16), (-(2**-20), 2**-19), (-2, 30), (-38, -37)]:
        a, b = -mp.inf if lower is None else mp.mpf(lower), mp.inf if upper is None else mp.mpf(upper)
        peak = min(max(0, a), b)
        points = sorted({min(max(peak + mp.mpf(k) / (1 + abs(peak)), a), b) for k in range(-120, 121, 3)})
        mass, first, second = (mp.quad(lambda x: x**k * mp.exp((peak**2 - x**2) / 2), points) for k in range(3))
        moments = [first / mass, second / mass - (first / mass) ** 2, mp.log(mass * mp.npdf(peak))]
        yield dict(lower=lower, upper=upper, **dict(zip(["mean", "variance", "ln_probability"], map(float, moments))))


def switching():
    """Three models of a position and its speed."""
    models = [([[1, 1], [0, 1]], [0.01, 0.01]), ([[1, 1], [0, 1]], [0.25, 4]), ([[1, 0.5], [0, 0.5]], [0.5, 0.125])]
    transition = np.array([[0.875, 0.0625, 0.0625], [0.25, 0.75, 0], [0.125, 0.375, 0.5]])
    filters = [KalmanFilter(2, 1) for _ in models]
    for kf, (f, q) in zip(filters, models):
        kf.F, kf.Q, kf.H = np.array(f, float), np.diag(q), np.eye(1, 2)
    imm, steps = IMMEstimator(filters, np.array([0.5, 0.25, 0.25]), transition), []
    for z in single(np.cumsum([1] * 8 + [-4] * 6 + [0] * 6) + rng.normal(size=20)):
        imm.predict()
        imm.update(z)
        steps.append(dict(z=z, mean=imm.x.copy(), p=imm.P.copy(), weights=imm.mu.copy()))
    return dict(models=[dict(f=f, q=np.diag(q)) for f, q in models], transition=transition, steps=steps)


def noise():
    """Three rounds from Q = R = I, with readings missing."""
    f, h, z = np.array([[1, 0.5], [-0.25, 0.75]]), np.array([[1, 0.0], [1, 2]]), single(rng.normal(size=(30, 2)) * 3)
    missing = np.isin(np.arange(30), [0, 7, 8, 29])
    em = Em(f, h, np.eye(2), np.eye(2), initial_state_mean=[0, 0], initial_state_covariance=np.eye(2))
    em.em(np.ma.array(z, mask=np.c_[missing, missing]), n_iter=3, em_vars=["transition_covariance", "observation_covariance"])
    readings = [[None, None] if gone else row for row, gone in zip(z, missing)][1:]
    return dict(f=f, h=h, readings=readings, q=em.transition_covariance, r=em.observation_covariance)


cases = {make.__name__: list(make()) for make in (discretise, steady_state, truncate)} | dict(switching=switching(), noise=noise())
Path(__file__).with_suffix(".json").write_text(json.dumps(cases, default=lambda x: x.tolist()) + "\n")
