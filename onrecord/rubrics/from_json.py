"""JSON to nodes."""

import json
import re

from onrecord.rubrics.nodes import MAX_DEPTH, MAX_VALUES, Fields, Items, Node, Problems, Scalar

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s{}\[\],:"]+')


def syntax_problem(text: str) -> tuple[int, str] | None:
    """The line and cause, if the text is not JSON."""
    try:
        json.loads(text, parse_int=str)
    except RecursionError:
        return 1, f"the file is nested more than {MAX_DEPTH} deep; flatten it"
    except json.JSONDecodeError as error:
        before, after = text[: error.pos].rstrip(), text[error.pos :]
        if (before.endswith(",") and after.startswith(("}", "]"))) or "trailing" in error.msg:
            return before.count("\n") + 1, "JSON allows no comma after the last item; remove it"
        if after.startswith(("//", "/*", "#")):
            return error.lineno, "JSON allows no comments; remove this one, or use YAML"
        if after.startswith(tuple("'“”‘’")):
            return error.lineno, 'JSON needs straight double quotes (") around keys and text'
        if "escape" in error.msg:
            return error.lineno, "a backslash in JSON text must be doubled; write \\\\"
        return error.lineno, (
            f"this is not valid JSON at column {error.colno}; "
            "look for a missing comma, quote or bracket just before it"
        )
    return None


def read_json(text: str, problems: Problems) -> Node:
    """Goes over valid JSON a second time, because `json` keeps no lines and no repeated keys."""
    if problem := syntax_problem(text):
        problems.stop(*problem)
    line = 1
    open_nodes: list[tuple[int, list[Node]]] = [(line, [])]
    for count, match in enumerate(_TOKEN.finditer(text)):
        if count > 3 * MAX_VALUES or len(open_nodes) > MAX_DEPTH:
            problems.stop(line, "the file is too large or too deeply nested to be a rubric")
        match token := match[0]:
            case "\n":
                line += 1
            case "{" | "[":
                open_nodes.append((line, []))
            case "]":
                start, children = open_nodes.pop()
                open_nodes[-1][1].append(Items(start, tuple(children)))
            case "}":
                start, children = open_nodes.pop()
                keys = [key for key in children[::2] if isinstance(key, Scalar)]
                pairs = tuple(zip(keys, children[1::2], strict=True))
                open_nodes[-1][1].append(Fields(start, pairs))
            case _ if token.startswith('"'):
                open_nodes[-1][1].append(Scalar(line, json.loads(token), "quoted"))
            case _:
                open_nodes[-1][1].append(Scalar(line, token, "literal"))
    return open_nodes[0][1][0]
