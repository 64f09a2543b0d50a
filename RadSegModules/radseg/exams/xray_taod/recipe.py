"""The exam trains the shared film network, or one of its paper's."""

from radseg.exams.lateral_film import recipe
from radseg.exams.xray_taod import paper_recipe

RECIPES = recipe.RECIPES | paper_recipe.RECIPES
