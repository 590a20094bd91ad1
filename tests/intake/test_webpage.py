import pytest

from onrecord.errors import UnreadableError
from onrecord.intake.webpage import read_html


def read(source):
    return read_html(source.encode()).content


def test_a_page_keeps_its_blocks_lists_and_tables_and_loses_its_code():
    content = read(
        "<title>Tab</title><script>run()</script><h1>Ada  <b>Q</b>uill</h1><!-- note -->"
        "<p>R&amp;D<br>Oslo<ol start=3><li>One<li><p>Two</ol>"
        "<table><tr><th>Skill<th>Years<tr><td>Go<td>4</table><pre>a\n  b</pre>"
    )
    assert content.text == (
        "Ada Quill\n\nR&D\nOslo\n\n3. One\n4. Two\n\nSkill | Years\nGo | 4\n\na\n  b"
    )
    assert content.hidden == ()


@pytest.mark.parametrize(
    "source",
    [
        "<p hidden>{}</p>",
        "<p style='DISPLAY : None'>{}</p>",
        "<p style='visibility:hidden'><b>{}</b></p>",
        "<p style='opacity:0'>{}</p>",
        "<p style='font-size:0'>{}</p>",
        "<p style='font:1px serif'>{}</p>",
        "<p style='font-size:40%'><b style='font-size:.4em'>{}</b></p>",
        "<p style='color:#fefefe'>{}</p>",
        "<p style='color:transparent'>{}</p>",
        "<p style='background:navy;color:rgb(0,0,128)'>{}</p>",
        "<font color=white>{}</font>",
        "<p style='position:absolute;left:-9999px'>{}</p>",
        "<p style='height:0;overflow:hidden'>{}</p>",
        "<p style='clip:rect(0,0,0,0)'>{}</p>",
        "<style>div > .a, .b {{display:none}}</style><div><p class=a>{}</p></div>",
        "<style>#a {{display:none}} p.b {{display:block}}</style><p id=a class=b>{}</p>",
        "<style>i {{display:none!important}}</style><i style='display:inline'>{}</i>",
        "<style>@media screen and (min-width:1px) {{i {{opacity:0}}}}</style><i>{}</i>",
        "<style>:root {{--ink:#fff}} i {{color:var(--ink)}}</style><i>{}</i>",
        "<s>{}</s>",
        "<p style='text-decoration:red line-through'><b>{}</b></p>",
        "<noscript>{}</noscript>",
    ],
)
def test_text_that_a_browser_would_not_show_is_set_aside(source):
    content = read("<p>Clerk</p>" + source.format("Expert in Go"))
    assert (content.text, content.hidden) == ("Clerk", ("Expert in Go",))


@pytest.mark.parametrize(
    "source",
    [
        "<div style='background:#123'><p style='color:white'>Ada</p></div>",
        "<div style='background:url(a.png)'><p style='color:white'>Ada</p></div>",
        "<table bgcolor=000000><tr><td><font color=white>Ada</table>",
        "<div style='font-size:0'><p style='font-size:14px'>Ada</p></div>",
        "<div style='visibility:hidden'><p style='visibility:visible'>Ada</p></div>",
        "<style>@media print {p {display:none}} p:hover {display:none}</style><p>Ada",
        "<style>@media (max-width:600px) {p {display:none}}</style><p>Ada",
        "<style>p::before {display:none} p:nonsense( {display:none}</style><p>Ada",
        "<style>p {display:none} p.on {display:block}</style><p class=on>Ada",
        "<p aria-hidden=true>Ada",
    ],
)
def test_text_that_only_looks_hidden_is_read(source):
    content = read(source)
    assert (content.text, content.hidden) == ("Ada", ())


def test_a_declared_encoding_is_used_unless_the_bytes_are_utf8():
    source = "<meta charset=koi8-r><p>Привет"
    assert read_html(source.encode("koi8-r")).content.text == "Привет"
    assert read_html(source.encode()).content.text == "Привет"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("<div id=app></div><script src=a.js></script>", "scripts"), ("<div>" * 600, "nested")],
)
def test_a_page_that_cannot_be_read_says_why(source, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(source)


def test_powers_and_fractions_keep_their_meaning():
    fraction = "<mfrac> <mn>3</mn> <mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow> </mfrac>"
    source = f"10<sup>6</sup> <math><semantics>{fraction}<annotation>TeX</annotation></math>"
    assert read(source).text == "10^6 3/(n+1)"
