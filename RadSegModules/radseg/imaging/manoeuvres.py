"""What a patient was asked to do during a series, told from its description."""

import re

_WORDS = {
    "evacuation": r"evac|defa?ec|defäk|expuls|void",
    "strain": r"strain|valsalva|push|bear|press(en|ing)?(?![a-z])",
    "squeeze": r"squeez|kegel|contract|kneif|clench",
    "rest": r"rest(ing)?(?![a-z])|ruhe|repos|relax",
}
MANOEUVRES = tuple(reversed(_WORDS))


def manoeuvre_in(text: str) -> str | None:
    """Of several, the most forceful. "Defecography" names the whole study, not one series."""
    text = re.sub(r"(?i)def\w{1,2}[ck]ogra\w*", "", text)
    return next((name for name, words in _WORDS.items() if re.search(rf"(?i)(?<![a-z])({words})", text)), None)
