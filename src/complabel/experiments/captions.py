"""Where a table's training departs from the paper's text, read from what is really trained."""

from collections.abc import Iterable

from complabel.recipe import UNBIASED_RISKS, Recipe


def departures(recipes: Iterable[Recipe]) -> list[str]:
    recipes = list(recipes)
    checks = {
        "the classes share one hidden layer (d-3-K) instead of having one d-3-1 network each": [
            recipe.model.hidden == 3 and not recipe.model.per_class for recipe in recipes
        ],
        "validation counts predictions that contradict their label instead of using the zero-one risk": [
            recipe.validation == "hits" for recipe in recipes
        ],
        "training drops the factor K-1 from the complementary loss": [
            recipe.risk in UNBIASED_RISKS and recipe.alpha < 1 and not recipe.class_factor
            for recipe in recipes
        ],
    }
    return [clause for clause, applies in checks.items() if any(applies)]
