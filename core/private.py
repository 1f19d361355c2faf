"""Finding e-mail addresses and secrets in URLs and texts, so that none is kept."""

import base64
import binascii
import re
from collections.abc import Sequence
from urllib.parse import unquote

MARK = "(private)"

# It starts only where a word does, so that the time to search a text grows only with its length.
_ADDRESS = re.compile(
    r"(?<![\w.%+'-])[\w.%+'-]*[\w+-](?:@|%(?:25){0,4}40|&#0?64;|&#x40;)(?:[\w-]{1,63}+\.){1,8}"
    r"(?!(?:html?|php|aspx?|png|jpe?g|gif|webp|svg)\b)[^\W\d_]{2,24}"
)
# JSON in base64, as in a JWT.
_SIGNED_TOKEN = re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{12}")
_BASE64 = re.compile(r"[\w+/ -]{12,400}={0,2}", re.ASCII)
_IP_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+")

_SECRET_NAME = re.compile(
    r".*(token|secret|passw(or)?d|e-?mail|session_?id|sessid|signature|nonce|credential|api_?key)"
    r"|pwd|pass|auth|authorization|jwt|otp|sig|phone|mail|ip|unlocked_article_code"
    r"|login|user_?(name|login)|nk|unapproved|_bhlid|ml_subscriber(_hash)?"
)
# These name articles on some sites and carry secrets on others. Secrets are long.
_SECRET_IF_LONG = re.compile(r"code|key|sid|state|session|(.*[-_])?hash|ticket|gift|sso")
# One of these can name an account page, as in `?action=unsubscribe`.
_NAMES_A_PAGE = re.compile(r"action|do|mode|task|cmd")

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
    r"|one|time|click|mot|de|darse|vergessen|oubli[eé]|wp|php|html?|aspx?|jsp"
)
# Alone, each of these can also be a section of stories.
_ALSO_A_SECTION = re.compile(
    r"(password|passwort|verify|activate|reset|recover|unlock|token|gift|account|baja|senha)s?"
)
_MOSTLY_A_SECTION = re.compile(r"magic|subscriptions?")
_LEADS_TO_ACCOUNTS = re.compile(r"|[a-z]{2}([-_][A-Za-z]{2})?|api|v\d|members?|customers?|profile")
# Every path that may hold a secret has one of these in it, or something other than plain letters.
ACCOUNT_PAGES = f"{_ACTION}|magic|subscription|(log|sign|opt|un)[-_.]"
_HAS_ACTION = re.compile(_ACTION)
_ACCOUNT_WORD = re.compile(f"(?!news$)(?:{_ACTION}|{_FILLER}){{1,4}}s?")
_PARTICLE = re.compile(r"\b(log|sign|opt|un|magic) (?=in\b|on\b|out\b|sub|link)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_TOKEN = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![^\W_])(?=[^\W_]*\d)[^\W_]{12,}",
    re.ASCII | re.IGNORECASE,
)
_LONG_TOKEN = re.compile(r"[0-9a-f-]{36}|(?<!\w)(?=\w*[\dA-Z])\w{20}", re.ASCII)
_YEAR = re.compile(r"(19|20)\d\d")
_PLAIN_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]{1,18}|\d{0,4}")
_LONGEST_PART = 300


def has_address(text: str) -> bool:
    return ("@" in text or "40" in text or "64;" in text) and bool(_ADDRESS.search(text))


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(MARK, text) if has_address(text) else text


def path(segments: Sequence[str]) -> tuple[list[str], bool]:
    """A path's segments, with MARK for each private one, and whether it is an account's page."""
    kept: list[str] = []
    in_account = in_doubt = in_section = False
    for segment in segments:
        text = unquote(segment)
        start = text[:_LONGEST_PART]
        is_action = _names_an_action(start)
        if not is_action and (in_account or in_doubt) and _starts_a_story(start, kept):
            in_account = in_doubt = False
        if is_action:
            is_secret = _TOKEN.search(start)
        else:
            is_secret = (
                not _is_plain(start) if in_account else in_doubt and _LONG_TOKEN.search(start)
            )
        kept.append(MARK if is_secret or _is_private(text) else segment)
        # After a name that may be a section's, only what is too long for an id is hidden.
        may_be_section = in_section and not in_doubt and _ALSO_A_SECTION.fullmatch(start.lower())
        in_doubt = bool(in_doubt or may_be_section or _MOSTLY_A_SECTION.fullmatch(start))
        in_account = in_account or (is_action and not may_be_section) or kept[-1] == MARK
        in_section = in_section or not (
            _LEADS_TO_ACCOUNTS.fullmatch(start) or _ACCOUNT_WORD.fullmatch(start)
        )
    return kept, in_account


def query(pairs: Sequence[tuple[str, str]], *, in_account: bool) -> list[tuple[str, str]]:
    """Those of the decoded parameters that are not private."""
    in_account = in_account or any(
        _NAMES_A_PAGE.fullmatch(name) and _names_an_action(value[:_LONGEST_PART])
        for name, value in pairs
    )
    return [pair for pair in pairs if not _is_private_parameter(*pair, in_account)]


def _is_private_parameter(name: str, value: str, in_account: bool) -> bool:
    return bool(
        _SECRET_NAME.fullmatch(name.lower())
        or (len(value) >= 20 and _SECRET_IF_LONG.fullmatch(name.lower()))
        or (in_account and not _is_plain(value or name))
        or _IP_ADDRESS.fullmatch(value)
        or _is_private(name)
        or _is_private(value)
        or _links_to_a_secret(value)
    )


def _is_private(text: str) -> bool:
    return has_address(text) or bool(_SIGNED_TOKEN.search(text)) or _encodes_an_address(text)


def _encodes_an_address(text: str) -> bool:
    if not _BASE64.fullmatch(text):
        return False
    try:
        return has_address(base64.urlsafe_b64decode(text.replace(" ", "+") + "==").decode("ascii"))
    except (binascii.Error, UnicodeDecodeError):
        return False


def _links_to_a_secret(value: str) -> bool:
    """As in `?next=/reset-password/…`."""
    if "/" not in value:
        return False
    target, _, rest = value.partition("?")
    segments, in_account = path(target.split("/")[:20])
    parts = (pair.partition("=") for pair in rest.split("&")[:20] if pair)
    pairs = [(name, unquote(inner).replace("/", "")) for name, _, inner in parts]
    return MARK in segments or query(pairs, in_account=in_account) != pairs


def _names_an_action(segment: str) -> bool:
    spaced = " ".join(_WORD.findall(_TOKEN.sub(" ", segment))).lower()
    words = _PARTICLE.sub(r"\1", spaced).split()
    known = [word for word in words if _ACCOUNT_WORD.fullmatch(word)]
    # One unknown word is allowed beside two known ones, as in `reset-member-password`.
    return len(words) - len(known) <= (len(known) > 1) and any(map(_HAS_ACTION.search, known))


def _starts_a_story(segment: str, before: list[str]) -> bool:
    """Whether it is a headline, or the month of a date."""
    is_month = re.fullmatch(r"0[1-9]|1[0-2]", segment) and _YEAR.fullmatch(before[-1])
    words = sum(part.isalpha() and part.islower() for part in re.split("[-_]", segment))
    return bool(is_month) or words >= 3


def _is_plain(text: str) -> bool:
    """Words and small numbers, such as `step-2`, or a date."""
    parts = re.split("[-_. ]", text)
    digits = sum(len(part) for part in parts if part.isdigit())
    return digits <= 8 and all(map(_PLAIN_WORD.fullmatch, parts))
