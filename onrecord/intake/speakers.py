"""What a speaker's label says about them: which side they are on, or that it is no speaker."""

import re
from typing import Literal

Side = Literal["assistant", "user", "system", "tool", "either"]
"""`either` is surely a speaker, such as a doctor or a patient, and may be the one to judge."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# In this order, since "Customer Support" is not the customer.
_SIDES: dict[Side, frozenset[str]] = {
    "assistant": _words(
        """
        assistant agent ai bot chatbot model support service care helpdesk operator rep advisor
        adviser representative csr chatgpt gpt claude gemini copilot llm
        assistent assistentin agentin berater beraterin kundenservice kundendienst mitarbeiter
        mitarbeiterin ki conseiller conseillère assistante opérateur opératrice ia agente asistente
        asesor asesora soporte operador operadora atendente assistente suporte operatore operatrice
        medewerker klantenservice konsultant оператор агент поддержка ассистент бот temsilci
        客服 助手 坐席 助理 担当者 オペレーター アシスタント サポート 상담원 상담사
        الموظف الوكيل المساعد
        נציג נציגה एजेंट सहायक
        """
    ),
    "user": _words(
        """
        user human customer cust client visitor caller guest requester kunde kundin nutzer nutzerin
        benutzer besucher anrufer cliente utilisateur utilisatrice visiteur usuario usuaria usuário
        usuária visitante utente klant gebruiker klient kund клиент пользователь müşteri
        客户 客戶 顾客 用户 用戶 访客 お客様 顧客 ユーザー 고객 사용자
        العميل المستخدم לקוח לקוחה ग्राहक
        """
    ),
    "system": _words("system developer sistema système система 系统 システム"),
    "tool": _words("tool function"),
    "either": _words(
        """
        interviewer candidate applicant doctor patient nurse teacher tutor student buyer seller
        supervisor speaker you me
        """
    ),
}
_FIELDS = _words(
    """
    about account action actions address amount answer attachment author background bcc category
    cause cc code comment comments company conclusion cons contact context cost date dates deadline
    description detail details duration education email error example examples experience feedback
    fix from hours id impact important info input issue item link location name next no note notes
    number option order output phone price priority problem product pros ps rating re reason
    ref reference requirements resolution result role score sent skills solution source sources
    status step steps subject summary tags tel ticket time timeline tip title to topic total
    transcript type update url version warn warning debug fatal trace http https
    betreff datum hinweis objet remarque asunto fecha nota assunto
    """
)
_JOINS = _words("de del da di du la le al el bin van von der from at")
_MOST_WORDS = 4


def side_of(label: str) -> Side | None:
    """`None` for a name, or any other label that says nothing."""
    # "Ai Tanaka" and "Claude Martin" are people.
    words = set(_tokens(label))
    if len(words) > 1:
        words -= {"claude"} | ({"ai"} if "AI" not in label else set())
    return next((side for side, known in _SIDES.items() if words & known), None)


def may_be_a_speaker(label: str) -> bool:
    """False for the label of a form's field, and for the start of a sentence with a colon in it."""
    if re.fullmatch(r"[\w.+-]+@[\w-]+\.[\w.-]+", label):
        return True
    words = re.sub(r"\(.*?\)", " ", label).split()
    if not words or len(words) > _MOST_WORDS or _FIELDS.intersection(_tokens(label)) - _JOINS:
        return False
    if all(word.lower() in _JOINS for word in words) and label.lower() != "al":
        return False
    ordinary = [word for word in words if word[0].islower() and word not in _JOINS]
    return len(words) == 1 or all(map(side_of, ordinary)) or side_of(words[0]) == "assistant"


def _tokens(label: str) -> list[str]:
    return [each for each in re.split(r"[\s\d()\[\]_./|,@#-]+", label.casefold()) if each]
