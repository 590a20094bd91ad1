"""Time and memory of the local assessor, on a fictional two-page resume.

    python -m benchmarks.local_assessor [RESUME.txt]

CPU seconds are summed over threads. On a busy machine they say more than the wall clock does.
"""

import asyncio
import resource
import subprocess
import sys
import time
from pathlib import Path

from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.policy.requests import Passage, Request
from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings

EMPLOYERS = ["Acme Payments", "Globex Freight", "Initech Health", "Umbra Media", "Vandelay Retail"]
SYSTEMS = ["checkout", "routing", "appointments", "streaming", "inventory"]
DUTIES = [
    "Worked on the reliability of the {} service with the platform team and its partners",
    "Took part in the on-call rotation for {} and wrote up incidents for the weekly review",
    "Maintained the {} data pipelines in Python and PostgreSQL, and their nightly reports",
    "Reviewed code and designs for other members of the {} team and for two adjacent teams",
    "Helped to move the {} service from virtual machines to containers on Kubernetes",
    "Attended planning meetings with product managers about the {} roadmap and its priorities",
    "Kept the runbooks, dashboards and onboarding notes for {} current as the system changed",
    "Supported customers' engineers as they integrated with the public {} API",
    "Contributed to the test suite for {} and to the tooling that ran it before each release",
]
ANSWERS = {
    "ownership": "I led the retry redesign for card payments. Duplicate charges fell by 30%.",
    "scope": "Six engineers, and about two million payments a day.",
    "decision": "I chose idempotency keys over locks, because locks would have slowed checkout.",
    "goal": "Engineering manager",
}


def resume() -> str:
    lines = ["Robin Example", "Senior software engineer, Leeds", "Experience"]
    for number, (employer, system) in enumerate(zip(EMPLOYERS, SYSTEMS, strict=True)):
        lines.append(f"Software Engineer, {employer}, {2023 - 3 * number}-{2026 - 3 * number}")
        lines += [f"- {duty.format(system)}" for duty in DUTIES]
    return "\n".join([*lines, "Education", "BSc Mathematics, University of Leeds, 2010"])


async def main() -> None:
    text = Path(sys.argv[1]).read_text(encoding="utf-8") if sys.argv[1:] else resume()
    rubric = load_rubric("career-profile")
    criteria = {each.id: each for each in rubric.criteria_for("experienced")}
    assessor = LocalAssessor(Settings())

    async def turn(name: str, asked: tuple[Criterion, ...], passages: list[Passage]) -> None:
        heard = tuple(each.evidence for each in passages[-1:] if each.kind == "answer")
        request = Request(
            setup=assessor.setup(), criteria=asked, passages=tuple(passages), heard=heard
        )
        wall, cpu, inputs = time.perf_counter(), time.process_time(), assessor.models.computed
        await assessor.assess(request)
        print(
            f"{name:32}{time.perf_counter() - wall:8.2f}{time.process_time() - cpu:8.2f}"
            f"{assessor.models.computed - inputs:8}"
        )

    def document(text: str) -> Passage:
        return Passage(evidence="resume", kind="document", name="resume", text=text)

    print(f"{len(text.split())} words, {len(criteria)} criteria")
    print(f"{'':32}{'wall s':>8}{'CPU s':>8}{'inputs':>8}")
    await turn("load the models", rubric.conditions[:1], [document("A student.")])
    passages, asked = [document(text)], tuple(criteria.values())
    await turn("pick the variant", rubric.conditions, passages)
    await turn("first reading", asked, passages)
    for id, reply in ANSWERS.items():
        question = criteria[id].question
        passages.append(
            Passage(evidence=id, kind="answer", name=id, text=reply, asked=question, criterion=id)
        )
        await turn(f"answer about {id}", asked, passages)
    await turn("nothing new", asked, passages)
    lines = text.splitlines()
    long = "\n".join(f"{line} at site {copy}" for copy in range(250) for line in lines)
    await turn("first reading of 250 times that", asked, [document(long)])
    await turn("nothing new", asked, [document(long)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory {peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")


if __name__ == "__main__":
    # In another process, so that a first conversion does not count towards the peak.
    prepare = "from onrecord.assessors.local.download import *; prepare(Settings())"
    subprocess.run([sys.executable, "-c", prepare], check=True)
    asyncio.run(main())
