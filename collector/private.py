"""Finding e-mail addresses and secrets in URLs and texts, so that none is kept."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

MARK = "(private)"

# It starts only where a word does, so that the time to search a text grows only with its length.
_ADDRESS = re.compile(
    r"(?<![\w.%+'-])[\w.%+'-]*[\w+-](?:@|%(?:25){0,4}40)"
    r"(?!\dx\.)(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}"
)
_SIGNED_TOKEN = re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.")
_IP_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+")

_SECRET_NAME = re.compile(
    r".*(token|secret|passw(or)?d|e-?mail|session_?id|sessid|signature|nonce|credential|api_?key)"
    r"|pwd|pass|auth|authorization|jwt|otp|sig|phone|mail|ip|unlocked_article_code"
)
# These name articles on some sites and carry secrets on others. Secrets are long.
_SECRET_IF_LONG = re.compile(r"code|key|sid|state|session|hash|ticket|gift")

# A secret looks just like an article's id. It is known by the page that takes it, whose name is
# made of these words.
_ACTION = (
    r"passw(or)?[dt]|passe|pwd|kennwort|wachtwoord|contrase[nñ]a|senha|l[oö]senord"
    r"|unsub(scribe|scription)?|optout|abmeld(en|ung)|abbestellen|d[eé]sinscri(re|ption)"
    r"|d[eé]sabonne(r|ment)|afmelden|uitschrijven|baja|disiscrizione|descadastrar"
    r"|(confirm|activ|valid)(ate|ation|ar|er)?|verif(y|ication|icar|ier)|conferma|bevestigen"
    r"|best(ä|ae?)tig(en|ung)|aktivier(en|ung)|zur(ü|ue?)cksetzen|r[eé]initialis(er|ation)"
    r"|reset|recover|recuperar|restablecer|redefinir|unlock|invit(e|ation)|redeem|token|magiclink"
    r"|(log|sign)(in|on)|optin|o?auth(enticate|orize)?|sso|otp|preference|account|gift"
)
_FILLER = (
    r"my|your|user|e?mail|address|new|link|url|key|code|do|forgot(ten)?|lost|change|set|update|edit"
    r"|accept|complete|manage|recovery|request|newsletter|subscription|registration|signup|less"
    r"|one|time|click|mot|de|darse|vergessen|oubli[eé]|wp|php|html?|aspx?|jsp|s"
)
_HAS_ACTION = re.compile(_ACTION)
_ACCOUNT_WORD = re.compile(f"(?:{_ACTION}|{_FILLER}){{1,4}}")
_PARTICLE = re.compile(r"\b(log|sign|opt|un|magic) (?=in\b|on\b|out\b|sub|link)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_TOKEN = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![^\W_])(?=[^\W_]*\d)[^\W_]{12,}",
    re.ASCII | re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]{1,18}|\d{0,4}")
_LONGEST_PART = 300


def has_address(text: str) -> bool:
    return ("@" in text or "40" in text) and bool(_ADDRESS.search(text))


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(MARK, text) if has_address(text) else text


def path(segments: Sequence[str]) -> tuple[list[str], bool]:
    """A path's segments, with MARK for each private one, and whether it is an account's page."""
    kept, in_account = [], False
    for segment in segments:
        text = unquote(segment)
        start = text[:_LONGEST_PART]
        is_action = _names_an_action(start)
        if in_account and not is_action and _is_headline(start):
            in_account = False  # it was a section with such a name
        is_secret = _TOKEN.search(start) if is_action else in_account and not _is_plain(start)
        hidden = is_secret or has_address(text) or _SIGNED_TOKEN.search(text)
        kept.append(MARK if hidden else segment)
        in_account = in_account or is_action or kept[-1] == MARK
    return kept, in_account


def is_parameter(name: str, value: str, *, in_account: bool = False) -> bool:
    """Whether a query's decoded name and value are private."""
    return bool(
        _SECRET_NAME.fullmatch(name.lower())
        or (len(value) >= 20 and _SECRET_IF_LONG.fullmatch(name.lower()))
        or (in_account and not _is_plain(value or name))
        or _IP_ADDRESS.fullmatch(value)
        or any(has_address(text) or _SIGNED_TOKEN.search(text) for text in (name, value))
        or _links_to_a_secret(value)
    )


def _links_to_a_secret(value: str) -> bool:
    """As in `?next=/reset-password/…`."""
    if "/" not in value:
        return False
    target, _, query = value.partition("?")
    segments, in_account = path(target.split("/")[:20])
    pairs = (pair.partition("=") for pair in query.split("&")[:20] if pair)
    return MARK in segments or any(
        is_parameter(name, unquote(inner).replace("/", ""), in_account=in_account)
        for name, _, inner in pairs
    )


def _names_an_action(segment: str) -> bool:
    spaced = " ".join(_WORD.findall(_TOKEN.sub(" ", segment))).lower()
    words = _PARTICLE.sub(r"\1", spaced).split()
    known = [word for word in words if _ACCOUNT_WORD.fullmatch(word)]
    # One unknown word is allowed beside two known ones, as in `reset-member-password`.
    return len(words) - len(known) <= (len(known) > 1) and any(map(_HAS_ACTION.search, known))


def _is_headline(segment: str) -> bool:
    return sum(part.isalpha() and part.islower() for part in re.split("[-_]", segment)) >= 3


def _is_plain(text: str) -> bool:
    """Words and small numbers, such as `step-2`, or a date."""
    parts = re.split("[-_. ]", text)
    digits = sum(len(part) for part in parts if part.isdigit())
    return digits <= 8 and all(map(_PLAIN_WORD.fullmatch, parts))
