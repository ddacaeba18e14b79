"""The currency that a workbook shows an amount in, however its number format spells it."""

import re
import unicodedata

# By the spelling that a message uses. Codes and words are matched whatever their case.
_ALIASES = {
    "$": "usd us$ dollar dollars",
    "€": "eur euro euros",
    "£": "gbp pound pounds",
    "¥": "jpy yen 円 ￥",
    "₹": "inr rs rupee rupees",
    "CHF": "fr sfr franken franc francs",
    "CNY": "rmb yuan 元 cn¥",
    "CZK": "kč",
    "HUF": "ft forint",
    "KRW": "₩ 원 won",
    "PLN": "zł zl złoty zloty",
    "RON": "lei",
    "RUB": "₽ руб р",
    "TRY": "₺ tl lira",
    "UAH": "₴ грн",
    "BGN": "лв",
    "BRL": "r$",
    "CAD": "c$ ca$",
    "AUD": "a$ au$",
    "ZAR": "r rand",
    "kr": "kronor kroner",
}
_OTHER_NAMES = "din дин ден kn lek rp rm dh ksh peso pesos บาท ريال"
_CODES = (
    "AED AFN ALL AMD AOA ARS AZN BAM BDT BHD BOB BTC BWP BYN CLP COP CRC DKK DOP DZD EGP ETB GEL GHS GTQ HKD "
    "HNL HRK IDR ILS IQD IRR ISK JMD JOD KES KHR KWD KZT LBP LKR MAD MDL MKD MMK MNT MUR MXN MYR NGN NOK NPR "
    "NZD OMR PEN PHP PKR PYG QAR RSD RWF SAR SEK SGD THB TND TWD TZS UGX UYU UZS VES VND XAF XOF ZMW"
)
_SPELLINGS = {name.casefold(): name for name in (*_ALIASES, *_CODES.split(), *_OTHER_NAMES.split())}
_SPELLINGS |= {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_SHARED_SIGNS = ("$", "¥", "kr")
_MARKED = re.compile(r"\[\$([^]-]+)(?:-([^]]*))?]")  # as a spreadsheet program writes it: [$€-407]


def currency_in(text: str) -> str:
    """Return the first currency that an amount or a format names, or nothing."""
    if not re.search(r"[\d#]", text):
        return ""
    text = re.sub(r"\b[kKTM](?=[A-Z]{3}\b)", "", text)  # thousands and millions, as in TEUR
    for word in re.findall(r"[A-Z]{0,2}[$¥]|[^\W\d_]+|[^\w\s]", text):
        if name := _SPELLINGS.get(word.casefold()):
            return name
        if unicodedata.category(word[-1]) == "Sc":
            return str(word)
    return ""


def currency_of_format(number_format: str) -> tuple[str, str]:
    """Return a format's currency and, if several countries use that sign, the code of its country."""
    if marked := _MARKED.search(number_format):
        currency = currency_in(f"0 {marked[1]}") or marked[1].strip()
        return currency, (marked[2] or "").upper().lstrip("0") if currency in _SHARED_SIGNS else ""
    return currency_in(re.sub(r'\[.*?]|[_*].|[\\"]', "", number_format)), ""
