"""Other people's kernels, called as their users call them, for `kshim verify -m tools.workloads NAME`."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import npbench_programs


def npbench(checkout: Path, globs: list[str]) -> None:
    for program in npbench_programs.load(checkout, globs):
        try:
            program.kernel()(*program.inputs()())
            print(program.name, "ran", flush=True)
        except Exception as error:
            print(program.name, "raised", type(error).__name__, flush=True)


def librosa() -> None:
    import librosa

    sound = (
        librosa.chirp(fmin=110, fmax=880, duration=3)
        + librosa.clicks(times=np.arange(0, 3, 0.5), length=66150)
    ).astype("f4")
    librosa.istft(librosa.stft(sound))
    features = librosa.feature.mfcc(y=sound)
    librosa.beat.beat_track(y=sound)
    librosa.onset.onset_detect(y=sound)
    librosa.yin(sound, fmin=80, fmax=1000)
    librosa.piptrack(y=sound)
    librosa.zero_crossings(sound)
    librosa.lpc(sound[:4000], order=8)
    librosa.sequence.dtw(features[:, :40], features[:, 20:70])
    librosa.sequence.viterbi(np.random.default_rng(0).dirichlet([1, 1, 1], 50).T, np.full((3, 3), 1 / 3))


def umap() -> None:
    import umap

    points = np.random.default_rng(0).normal(size=(150, 6)).astype("f4")
    umap.UMAP(n_epochs=20, random_state=0).fit(points).transform(points[:20] + 0.1)


def stumpy() -> None:
    import stumpy

    series = np.random.default_rng(0).normal(size=200).cumsum()
    profile = stumpy.stump(series, 16)
    stumpy.mass(series[:16], series)
    stumpy.match(series[:16], series)
    stumpy.fluss(profile[:, 1], 16, 2, excl_factor=1)


def main() -> None:
    libraries = {"librosa": librosa, "umap": umap, "stumpy": stumpy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help=f"{', '.join(libraries)}, or the path of a checkout of spcl/npbench")
    parser.add_argument("globs", nargs="*", default=["*"], help="which NPBench programs")
    args = parser.parse_args()
    if args.name in libraries:
        libraries[args.name]()
    else:
        npbench(Path(args.name), args.globs)


if __name__ == "__main__":
    main()
