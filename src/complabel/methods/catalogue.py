"""The methods by name, and the labels that each can use. The planner imports this, so it needs no torch."""

from dataclasses import dataclass

from complabel.errors import ComplabelError

UNBIASED_RISKS = ("ova", "pc")
SYMMETRIC_LOSSES = ("sigmoid", "ramp")
LOSSES = (*SYMMETRIC_LOSSES, "squared-hinge")


@dataclass(frozen=True)
class Traits:
    citation: str
    losses: tuple[str, ...] = ()  # that it can be built on; the first is the default
    several_labels: bool = False
    inverts_matrix: bool = False


_ISHIDA_2017 = "Ishida, Niu, Hu and Sugiyama, NeurIPS 2017"
_ISHIDA_2019 = "Ishida, Niu, Menon and Sugiyama, ICML 2019"
_CHOU = "Chou, Niu, Lin and Sugiyama, ICML 2020"
_FENG = "Feng, Kaneko, Han, Niu, An and Sugiyama, ICML 2020"
_GAO = "Gao and Zhang, ICML 2021"
_LIU = "Liu, Cao, Zhang, Feng and An, AISTATS 2023"
_LIN = "Lin and Lin, PAKDD 2023"
_MULTI_CLASS_LOSSES = ("cross-entropy", "mae")

TRAITS = {
    "ova": Traits(_ISHIDA_2017, SYMMETRIC_LOSSES, several_labels=True),
    "pc": Traits(_ISHIDA_2017, SYMMETRIC_LOSSES, several_labels=True),
    "ml": Traits(_ISHIDA_2017, LOSSES, several_labels=True),
    "pl": Traits("Cour, Sapp and Taskar, JMLR 2011", LOSSES[::-1], several_labels=True),
    "fwd": Traits("Yu, Liu, Gong and Tao, ECCV 2018", several_labels=True),
    "ure-free": Traits(_ISHIDA_2019, _MULTI_CLASS_LOSSES, several_labels=True, inverts_matrix=True),
    "ure-nn": Traits(_ISHIDA_2019, _MULTI_CLASS_LOSSES, inverts_matrix=True),
    "ure-ga": Traits(_ISHIDA_2019, _MULTI_CLASS_LOSSES, inverts_matrix=True),
    "scl-nl": Traits(_CHOU, several_labels=True),
    "scl-exp": Traits(_CHOU),
    "mcl-mae": Traits(_FENG, several_labels=True),
    "mcl-exp": Traits(_FENG, several_labels=True),
    "mcl-log": Traits(_FENG, several_labels=True),
    "l-uw": Traits(_GAO),
    "l-w": Traits(_GAO),
    "op": Traits(_LIU),
    "op-w": Traits(_LIU),
    "cpe-i": Traits(_LIN),
    "cpe-f": Traits(_LIN),
    "scarce": Traits("Wang, Ishida, Zhang, Niu and Sugiyama, ICML 2024", several_labels=True),
}
METHODS = tuple(TRAITS)


def require_several_labels(name: str, biased: bool) -> None:
    """Refuse a method that cannot learn from rows with several labels."""
    if not TRAITS[name].several_labels:
        able = ", ".join(other for other, traits in TRAITS.items() if traits.several_labels)
        raise ComplabelError(f"{name} takes one label a row; these take several: {able}")
    if biased and TRAITS[name].inverts_matrix:
        raise ComplabelError(
            f"{name} cannot use several biased labels a row: the transition matrix does not give their "
            "chances, so its inverse would bias the risk"
        )
