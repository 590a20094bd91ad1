# Fills in what a resume leaves out. Titles and duties are usually there already; what the
# person owned, and what came of it, usually is not, so those two are asked about first.
#
# `graduate` is listed first so that a summer job does not make a student `experienced`. It is
# also the default, because none of its questions assumes that the person has held a job.
name: career-profile
title: Your career profile
description: >-
  Collects the specifics that a recruiter or career coach needs to write one person's career
  profile. It applies to any trade or profession. It judges how much the person has told us,
  never how impressive their career is.
greeting: These questions fill in what a resume usually leaves out. A sentence or two is enough.
closing: Thank you. There are no more questions, and your answers are saved for your profile.
documents: If you have a resume, you can add it first.
faq:
  - question: Can I stop and come back later?
    answer: Yes. Your answers are saved as you go, and you have two weeks from the start.
  - question: How many more questions are there?
    answer: Eight at most in all, and fewer if you have already covered them.
opening_question: To begin, what do you do at the moment, or what did you do most recently?
default_variant: graduate
profile: true
headline: goal
budget: {questions: 8, per_criterion: 2, time: 14d}
reminders: {every: 3d, most: 2}

variants:
  - id: graduate
    when: The person is a student or has just graduated.
    criteria:
      - id: education
        label: Subject studied
        text: The person names the subject that they studied.
        question: What subject did you study?
        help: The name of the course or degree is enough.
        why: It is one of the first things that a recruiter looks for.
        value: text
        weight: 2
      - id: project
        label: A project
        text: The person describes a specific project that they did.
        question: What is one project, from your course or your own time, that you are proud of?
        help: Coursework, a hobby or volunteering all count. Say what you made or looked into.
        why: A project shows what you can do when you have little work history.
        weight: 3
        levels:
          1: The person mentions projects only in general.
          2: The person names the topic of a project.
          3: The person says what was made or investigated in a project.
          4: The person explains the problem that their project set out to solve.
        bar: 3
      - id: contribution
        label: Own part in it
        text: The person says which part of a project they did themselves.
        question: Which part of that project did you do yourself?
        help: If it was a group project, say which piece was yours.
        why: Readers of a profile want to know what you did, apart from the group.
        weight: 2.5
        levels:
          1: The person says only what the group did.
          2: The person says that they helped with a project.
          3: The person names a part of a project that they did themselves.
          4: The person explains how they did their own part of a project.
        bar: 3
      - id: learning
        label: What was learned
        text: The person says what they learned from a specific experience.
        question: What did that project teach you that you would use again?
        help: It can be a method, a tool or a mistake that you would not repeat.
        why: It shows what you would bring to your next piece of work.
        weight: 1.5
        levels:
          1: The person says only that they learned a lot.
          2: The person names a broad lesson, such as teamwork.
          3: The person names a specific lesson from something that they did.
          4: The person says how a specific lesson changed what they did next.
        bar: 3

  - id: experienced
    when: The person has a job or has had one.
    criteria:
      - id: role
        label: Job title
        text: The person names their job title or occupation.
        question: What is your current or most recent job title?
        help: If your title would mean little to outsiders, say what the job is usually called.
        why: It heads your profile.
        value: text
        weight: 2
      - id: ownership
        label: Work led or owned
        text: The person personally led or owned a specific project or initiative.
        question: Which piece of work did you personally lead or own?
        help: It need not be large. Pick something that was yours to get done.
        why: Resumes list duties, and rarely say what was yours.
        weight: 3
        levels:
          1: The person took part in a team's work.
          2: The person claims responsibility in general terms.
          3: The person led or owned a specific project or initiative.
          4: The person led a specific project from its start to its delivery.
        bar: 3
      - id: outcome
        label: Result of the work
        text: The person reports a result that was achieved, such as a saving, an increase or a reduction.
        question: What changed as a result of your work?
        help: Did anything get faster, cheaper, safer or better? If nobody measured it, say so.
        why: A result is what a reader of your profile will remember.
        weight: 3
        levels:
          1: The person says only that the work went well.
          2: The person says vaguely that something improved.
          3: The person names a specific change that their work caused.
          4: The person gives a number that measures the result of their work.
        bar: 3
        # Plenty of good work is never measured, and asking again will not produce a figure.
        accept: [unavailable]
      - id: scope
        label: Size of the work
        text: The person gives the size of the team, budget or workload that they handled.
        question: Roughly how big was that work, in people, customers or budget?
        help: A rough figure is fine. If it is confidential, just say so.
        why: The same title can mean very different jobs.
        weight: 1.5
        levels:
          1: The person describes the size of the work with a word such as large or busy.
          2: The person gives a rough number for the size of the work.
          3: The person gives numbers for several measures of the size of the work.
        bar: 2
        # Figures of this kind are often confidential.
        accept: [unavailable, declined]
      - id: decision
        label: A hard decision
        text: The person explains why they made a particular decision at work.
        question: What was one hard call you made in that work, and why did you make it?
        help: Think of a time when there was more than one way to go.
        why: It shows how you think, which a list of duties cannot.
        weight: 1.5
        levels:
          1: The person says only that they make decisions.
          2: The person names a decision that they made.
          3: The person gives the reason for a decision that they made.
          4: The person explains why they chose one option over another.
        bar: 3

criteria:
  - id: skills
    label: Tools and techniques
    text: The person names specific tools or techniques that they can use.
    question: Which tools or techniques are you strongest in?
    help: Software, equipment, methods and languages all count.
    why: Recruiters search for these by name.
    value: text
    levels:
      1: The person lists personal qualities, such as being hard-working.
      2: The person names specific tools or techniques.
      3: The person says what they used a specific tool or technique for.
    bar: 2
  - id: goal
    label: Next role
    text: The person says what kind of role they want next.
    question: What kind of role would you like next?
    help: A job title or a field is enough. If you do not know yet, say so.
    why: Your profile can then be written for that role.
    value: text
    levels:
      1: The person says only that they want a new opportunity.
      2: The person names the role or field that they want next.
      3: The person explains why they want a particular role next.
    bar: 2
    accept: [unavailable]
