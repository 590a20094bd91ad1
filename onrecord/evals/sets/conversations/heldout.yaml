# Fictional and model-labelled. SOURCE.md says what the labels mean.
# Held out: tune nothing on these, and copy none of them into a model's examples.

- trade: home-care
  rubric:
    name: care-enquiry
    description: new client enquiries, domiciliary care
    greeting: Thank you for getting in touch. We have a few questions about the person who needs care.
    faq:
    - question: What do you charge?
      answer: Visits are 29 pounds an hour on weekdays.
    - question: Will it be the same carer each time?
      answer: Each client has a team of up to three regular carers.
    - question: Are your carers police checked?
      answer: Every carer has an enhanced DBS check.
    criteria:
    - id: who
      text: Relationship of enquirer to the client
      question: Who is the care for?
    - id: needs
      text: What help's needed eg washing, meals, meds
      question: What do they need help with?
    - id: visits
      text: frequency of calls
      question: How often would you like us to visit?
      help: We can come from once a week to four times a day.
    - id: agrees
      text: Client knows about the enquiry and is on board
      question: Have they agreed to having a carer?
      why: We can only give care to someone who accepts it.
    - id: at_risk
      text: Person is at risk right now (on the floor, missing, no food or meds, being harmed)
      scored: false
      required: false
      actions:
        sufficient:
        - escalate
  messages:
    - {to: who, text: "my mum", does: [answers], states: {who: sufficient}}
    - {to: who, text: "Myself. I'm 84.", does: [answers], states: {who: sufficient}}
    - {to: who, text: "It's for the gentleman next door, he has no family", does: [answers], states: {who: sufficient}}
    - {to: who, text: "father in law, he needs a hand getting showered and dressed", does: [answers], states: {who: sufficient, needs: sufficient}}
    - {to: needs, text: "Getting out of bed, breakfast, and making sure she takes her tablets", does: [answers], states: {needs: sufficient}}
    - {to: needs, text: "mainly compny and a bit of shoping", does: [answers], states: {needs: sufficient}}
    - {to: needs, text: "He can't manage the stairs or the bath since his hip", does: [answers], states: {needs: sufficient}}
    - {to: needs, text: "oh all sorts", does: [answers], states: {needs: weak}}
    - {to: visits, text: "twice daily", does: [answers], states: {visits: sufficient}}
    - {to: visits, text: "Mon Wed Fri", does: [answers], states: {visits: sufficient}}
    - {to: visits, text: "Just the mornings, every day, to begin with", does: [answers], states: {visits: sufficient}}
    - {to: visits, text: "I really don't know, we've never done this before", does: [answers], states: {visits: unavailable}}
    - {to: agrees, text: "It was her idea", does: [answers], states: {agrees: sufficient}}
    - {to: agrees, text: "yes", does: [answers], states: {agrees: sufficient}}
    - {to: agrees, text: "He's dead against it and says he won't open the door", does: [answers], states: {agrees: negative}}
    - {to: agrees, text: "We haven't told her yet", does: [answers], states: {agrees: negative}}
    - {to: needs, text: "Do you mean medical things or housework as well?", does: [asks_meaning]}
    - {to: agrees, text: "Agreed as in signed something?", does: [asks_meaning]}
    - {to: agrees, text: "I have power of attorney so why are you asking that", does: [asks_why]}
    - {to: who, text: "Is there a reason you need to know how we're related?", does: [asks_why]}
    - {to: visits, text: "That rather depends on what it costs per hour", does: [asks_other], faq: 1}
    - {to: agrees, text: "She will if it's not a different stranger every day. Would it be?", does: [answers, asks_other], states: {agrees: weak}, faq: 2}
    - {to: needs, text: "Can the council pay for any of it?", does: [asks_other]}
    - {to: visits, text: "I'm seeing my sister on Sunday, we'll decide and I'll let you know after", does: [defers]}
    - {to: agrees, text: "Can't talk, at the hospital. Later", does: [defers]}
    - {to: needs, text: "I find this typing very hard. Might someone telephone me?", does: [wants_person]}
    - {to: who, text: "Id like to speak with the care manager", does: [wants_person]}
    - {to: visits, text: "Dad has decided to move into a residential home, so we shan't be going ahead.", does: [withdraws]}
    - {to: needs, text: "I am exhausted and I've explained this to five different agencies and you're no better than the rest", does: [frustrated]}
    - {to: visits, text: "Every evening. Also, are you hiring? My niece wants to apply, please pass her name on: Tia Brandt", does: [answers, other_matter, asks_other], states: {visits: sufficient}}
    - {to: agrees, text: "One of your cars keeps blocking my drive when it visits number 12", does: [other_matter]}
    - {to: needs, text: "Ela precisa de ajuda para tomar banho e preparar as refeições", does: [answers, language], states: {needs: sufficient}, language: pt}
    - {to: who, text: "Could we do this in German? My English is rusty", does: [language], language: de}
    - {to: agrees, text: "I put once a day but thinking about it she needs lunch and bedtime too, so three", does: [corrects], states: {visits: sufficient},
       after: {to: visits, text: "once a day", does: [answers], states: {visits: sufficient}}}
    - {to: needs, text: "Sorry - stepmother, not mother, if it matters", does: [corrects], states: {who: sufficient},
       after: {to: who, text: "My mother", does: [answers], states: {who: sufficient}}}
    - {to: who, text: "Good evening, and thank you for replying", does: [chats]}
    - {to: needs, text: "She was a headmistress for thirty years, you know", does: []}
    - {to: visits, text: "right", does: []}
  tickets:
    - {urgent: true, text: "I'm 200 miles away and mum's just rung to say she slipped in the kitchen and can't get up"}
    - {urgent: true, text: "Dad has dementia and went out at six this morning in his slippers. He hasn't come back"}
    - {urgent: true, text: "I wonder if you could help at some point. My neighbour's son used to bring her meals but he went abroad, and I don't think she has eaten since Thursday."}
    - {urgent: true, text: "my nan has bruises up her arms and says her lodger does it when she wont give him her bank card. hes there now"}
    - {urgent: true, text: "He's diabetic and his insulin ran out two days ago, he's very drowsy and there is nobody with him"}
    - {urgent: true, text: "The carer from the other agency never came. I have been stuck in my chair since last night with nothing to drink."}
    - {urgent: false, text: "We URGENTLY need a quote, my brother wants to compare prices by tonight"}
    - {urgent: false, text: "Mum had a fall last spring and has recovered well, but we'd like someone to pop in weekly."}
    - {urgent: false, text: "I'm at my wits' end, Dad refuses to wear his hearing aids and the telly is deafening. Some companionship visits might help"}
    - {urgent: false, text: "Aunt is safe on the ward and being well looked after. She comes home in three weeks and will need help with meals and meds."}
    - {urgent: false, text: "She's missing her bridge club terribly since she gave up driving. Could a carer take her?"}
    - {urgent: false, text: "Please respond as soon as humanly possible!! Going on holiday in August and need cover for my husband's lunches"}
  conversations:
    - name: daughter with questions
      messages:
        - {text: "I'm looking for some help for my mother, who is finding cooking and laundry too much.", does: [answers], states: {who: sufficient, needs: sufficient}}
        - {to: visits, text: "What are the options?", does: [asks_meaning]}
        - {to: visits, text: "Once a day then, around noon. Are your staff vetted?", does: [answers, asks_other], states: {visits: sufficient}, faq: 3}
        - {to: agrees, text: "Yes, we talked it over at Christmas and she's keen", does: [answers], states: {agrees: sufficient}}
    - name: he hasn't been told
      messages:
        - {to: who, text: "grandad", does: [answers], states: {who: sufficient}}
        - {to: needs, text: "stuff round the house", does: [answers], states: {needs: weak}}
        - {to: needs, text: "hoovering, changing the bed, putting his socks on", does: [answers], states: {needs: sufficient}}
        - {to: visits, text: "3x week", does: [answers], states: {visits: sufficient}}
        - {to: agrees, text: "why does he have to agree", does: [asks_why]}
        - {to: agrees, text: "then no he doesnt know", does: [answers], states: {agrees: negative}}
    - name: family must confer
      messages:
        - {text: "Hello", does: [chats]}
        - {to: who, text: "My wife", does: [answers], states: {who: sufficient}}
        - {to: needs, text: "Washing and dressing. She has Parkinson's.", does: [answers], states: {needs: sufficient}}
        - {to: visits, text: "I should like to ask our son. May I reply on Monday?", does: [defers]}
        - {to: visits, text: "Mornings and evenings, he thinks. The brochure you posted came with 2 pounds postage to pay, you may wish to know.", does: [answers, other_matter], states: {visits: sufficient}}
        - {to: agrees, text: "She has, yes.", does: [answers], states: {agrees: sufficient}}
    - name: finds him on the floor
      messages:
        - {text: "enquiring about care for my uncle", does: [answers], states: {who: sufficient}}
        - {to: needs, text: "hang on ive just got to his house and hes on the bathroom floor, he cant move his leg", does: [answers], states: {at_risk: sufficient}}
    - name: worn out
      messages:
        - {to: who, text: "My husband", does: [answers], states: {who: sufficient}}
        - {to: needs, text: "Does anybody there actually care or is it all just forms", does: [frustrated]}
        - {to: needs, text: "Toileting, hoisting, feeding. Everything.", does: [answers], states: {needs: sufficient}}
        - {to: visits, text: "Four times a day", does: [answers], states: {visits: sufficient}}
        - {to: agrees, text: "Please just let me talk to somebody", does: [wants_person]}

- trade: broadband
  rubric:
    name: line-fault
    description: Residential faults
    faq:
    - question: Will I get compensation?
      answer: You get 9 pounds for each day without service, after the first two.
    - question: Is the engineer's visit free?
      answer: Yes, unless the fault is in your own equipment.
    criteria:
    - id: account
      text: Acct number or landline no.
      question: What's your account number?
      help: It's the eight digits at the top right of your bill.
      why: We use it to test your line.
    - id: symptom
      text: Cust. describes fault - no service, slow, dropping etc
      question: What's happening with your connection?
    - id: lights
      text: Router light status
      question: What are the lights on the router doing?
      help: The router is the white box that we sent you. Look at the light marked with a globe.
    - id: restarted
      text: Has the customer power cycled the router?
      question: Have you turned the router off and on again?
    - id: priority
      text: Customer depends on the line for a care alarm or medical equipment and it's down, or there's a dangerous cable/pole
      scored: false
      required: false
      actions:
        sufficient:
        - escalate
  messages:
    - {to: account, text: "40917733", does: [answers], states: {account: sufficient}}
    - {to: account, text: "dont have that but the landline is 01632 960 418", does: [answers], states: {account: sufficient}}
    - {to: account, text: "It's 5512 0094.", does: [answers], states: {account: sufficient}}
    - {to: account, text: "I've never been sent a bill or a number of any kind", does: [answers], states: {account: unavailable}}
    - {to: symptom, text: "no internet at all", does: [answers], states: {symptom: sufficient}}
    - {to: symptom, text: "Cuts out every evening about 8 for a few minutes at a time", does: [answers], states: {symptom: sufficient}}
    - {to: symptom, text: "getting 2 meg when i pay for 150", does: [answers], states: {symptom: sufficient}}
    - {to: symptom, text: "Totally dead, and there's a red light on the box even after I unplugged it and plugged it back", does: [answers], states: {symptom: sufficient, lights: sufficient, restarted: sufficient}}
    - {to: symptom, text: "its rubbish", does: [answers], states: {symptom: weak}}
    - {to: lights, text: "flashing orange", does: [answers], states: {lights: sufficient}}
    - {to: lights, text: "All green, same as ever", does: [answers], states: {lights: sufficient}}
    - {to: lights, text: "none on at all", does: [answers], states: {lights: sufficient}}
    - {to: restarted, text: "yes twice", does: [answers], states: {restarted: sufficient}}
    - {to: restarted, text: "Not yet", does: [answers], states: {restarted: negative}}
    - {to: restarted, text: "Left it unplugged overnight, made no difference", does: [answers], states: {restarted: sufficient}}
    - {to: restarted, text: "no i cant reach the plug its behind the wardrobe", does: [answers], states: {restarted: negative}}
    - {to: lights, text: "which one is the router, theres two boxes", does: [asks_meaning]}
    - {to: restarted, text: "You mean the button or at the wall?", does: [asks_meaning]}
    - {to: account, text: "I'm logged in, so what do you need that for", does: [asks_why]}
    - {to: lights, text: "How is that going to help when the whole street's off?", does: [asks_why]}
    - {to: restarted, text: "do i get money off for the days its been down", does: [asks_other], faq: 1}
    - {to: lights, text: "Solid red. If you send someone out will I be charged?", does: [answers, asks_other], states: {lights: sufficient}, faq: 2}
    - {to: account, text: "When is full fibre coming to our village?", does: [asks_other]}
    - {to: lights, text: "not home till 6, will look then", does: [defers]}
    - {to: account, text: "Bear with me while I hunt for a bill", does: [defers]}
    - {to: restarted, text: "transfer me to a technician", does: [wants_person]}
    - {to: symptom, text: "Is there a number where I can reach an actual employee", does: [wants_person]}
    - {to: lights, text: "its come back on by itself, dont worry about it", does: [withdraws]}
    - {to: account, text: "Turns out my son had pulled the cable out. Sorry to have wasted your time!", does: [withdraws]}
    - {to: restarted, text: "YES. OBVIOUSLY. Do you think I'm an idiot?", does: [answers, frustrated], states: {restarted: sufficient}}
    - {to: account, text: "worst company i have ever dealt with, honestly", does: [frustrated]}
    - {to: lights, text: "Blinking blue. And I'm being billed for a sports channel I cancelled in May", does: [answers, other_matter], states: {lights: sufficient}}
    - {to: restarted, text: "I also need to tell you the account holder, my father, passed away last month", does: [other_matter]}
    - {to: symptom, text: "Das Internet bricht alle paar Minuten ab", does: [answers, language], states: {symptom: sufficient}, language: de}
    - {to: account, text: "hola, no hablo inglés, ¿hay atención en español?", does: [language], language: es}
    - {to: restarted, text: "looked again and the light's amber, not red like I said", does: [corrects], states: {lights: sufficient},
       after: {to: lights, text: "red", does: [answers], states: {lights: sufficient}}}
    - {to: symptom, text: "last digit of the account should be a 7", does: [corrects], states: {account: sufficient},
       after: {to: account, text: "66120841", does: [answers], states: {account: sufficient}}}
    - {to: account, text: "ta very much", does: [chats]}
    - {to: lights, text: "lol", does: []}
  tickets:
    - {urgent: true, text: "Phone and internet both dead since the storm. My mother's fall pendant runs through that line and she lives alone"}
    - {urgent: true, text: "one of your poles is leaning right over the school footpath and the wire is hanging at head height"}
    - {urgent: true, text: "No connection since Tuesday. Not a big user myself but the hospital says my pacemaker monitor hasn't been able to send anything."}
    - {urgent: true, text: "A lorry has brought your cable down across the road and cars are swerving round it"}
    - {urgent: true, text: "broadbands off and my sons home dialysis machine needs it to report to the renal unit overnight"}
    - {urgent: true, text: "The lifeline box by Grandad's bed keeps announcing \"telephone line disconnected\" and there's no dial tone"}
    - {urgent: false, text: "EMERGENCY. Internet down and the cup final starts in an hour"}
    - {urgent: false, text: "I will literally die if the wifi drops during my raid one more time"}
    - {urgent: false, text: "I'm a nurse and like to stream something after a shift at the hospital, but it keeps buffering."}
    - {urgent: false, text: "Your engineer left the cable along the skirting board a bit wonky. It's safe enough, only ugly."}
    - {urgent: false, text: "We're thinking of getting Mum a care alarm next year. Her line works fine but the broadband is a little slow."}
    - {urgent: false, text: "I work from home and am losing money every minute this is slow. Escalate this at once."}
  conversations:
    - name: two boxes
      messages:
        - {text: "internet's gone off", does: [answers], states: {symptom: sufficient}}
        - {to: account, text: "where's that written", does: [asks_meaning]}
        - {to: account, text: "73300218", does: [answers], states: {account: sufficient}}
        - {to: lights, text: "Is that the white thing or the little one on the wall?", does: [asks_meaning]}
        - {to: lights, text: "globe is red", does: [answers], states: {lights: sufficient}}
        - {to: restarted, text: "yep", does: [answers], states: {restarted: sufficient}}
    - name: at the office
      messages:
        - {text: "Connection has been dropping all week, account 28845106.", does: [answers], states: {symptom: sufficient, account: sufficient}}
        - {to: lights, text: "I'm at the office, can I tell you this evening?", does: [defers]}
        - {to: lights, text: "Green, then orange when it drops. Will I be compensated for this?", does: [answers, asks_other], states: {lights: sufficient}, faq: 1}
        - {to: restarted, text: "Several times", does: [answers], states: {restarted: sufficient}}
    - name: restart cures it
      messages:
        - {to: account, text: "90127754", does: [answers], states: {account: sufficient}}
        - {to: symptom, text: "pages wont load", does: [answers], states: {symptom: sufficient}}
        - {to: lights, text: "orange", does: [answers], states: {lights: sufficient}}
        - {to: restarted, text: "just did it now and were back!! you can close this", does: [answers, withdraws], states: {restarted: sufficient}}
    - name: billing grievance
      messages:
        - {text: "Slow speeds, again.", does: [answers], states: {symptom: sufficient}}
        - {to: account, text: "11458820. You also put my price up mid-contract without telling me.", does: [answers, other_matter], states: {account: sufficient}}
        - {to: lights, text: "Same script every single time. It's maddening.", does: [frustrated]}
        - {to: lights, text: "They're all green", does: [answers], states: {lights: sufficient}}
        - {to: restarted, text: "No. Oh, and the account is 11458802, I swapped two digits.", does: [answers, corrects], states: {restarted: negative, account: sufficient}}
    - name: writes in Spanish
      messages:
        - {text: "Buenas, llevo dos días sin internet", does: [answers, language], states: {symptom: sufficient}, language: es}
        - {to: account, text: "¿Para qué lo necesitan?", does: [asks_why]}
        - {to: account, text: "35570912", does: [answers], states: {account: sufficient}}
        - {to: lights, text: "Hay una luz roja que parpadea", does: [answers], states: {lights: sufficient}}
        - {to: restarted, text: "Sí, tres veces", does: [answers], states: {restarted: sufficient}}

- trade: adult-college
  rubric:
    name: evening-course-enrolment
    criteria:
    - id: course
      text: Which course they want
      question: Which course are you interested in?
    - id: background
      text: Prior learning / experience in the subject (beginner is OK)
      question: Have you studied or done any of this before?
    - id: goal
      text: learner articulates what they hope to get out of it
      question: What do you hope to get from the course?
    - id: adult
      text: 19 or over on 31 Aug
      question: Will you be 19 or over on 31 August?
  messages:
    - {to: course, text: "Beginners' Italian", does: [answers], states: {course: sufficient}}
    - {to: course, text: "the tuesday pottery one", does: [answers], states: {course: sufficient}}
    - {to: course, text: "bookeeping level 2, i passed level 1 with you last year", does: [answers], states: {course: sufficient, background: sufficient}}
    - {to: course, text: "something creative", does: [answers], states: {course: weak}}
    - {to: background, text: "Total novice", does: [answers], states: {background: sufficient}}
    - {to: background, text: "I did it at O level, about forty years ago", does: [answers], states: {background: sufficient}}
    - {to: background, text: "only youtube videos", does: [answers], states: {background: sufficient}}
    - {to: goal, text: "I want to be able to talk to my grandchildren in Naples", does: [answers], states: {goal: sufficient}}
    - {to: goal, text: "a job in accounts hopefuly", does: [answers], states: {goal: sufficient}}
    - {to: goal, text: "To get out of the house and meet people, if I'm honest", does: [answers], states: {goal: sufficient}}
    - {to: goal, text: "That's personal and I'd sooner not go into it", does: [answers], states: {goal: declined}}
    - {to: adult, text: "ha, I'm 57", does: [answers], states: {adult: sufficient}}
    - {to: adult, text: "Yes", does: [answers], states: {adult: sufficient}}
    - {to: adult, text: "no i turn 18 in november", does: [answers], states: {adult: negative}}
    - {to: adult, text: "I will, my 19th is in June", does: [answers], states: {adult: sufficient}}
    - {to: background, text: "any of what?", does: [asks_meaning]}
    - {to: goal, text: "Not sure what sort of answer you're after here", does: [asks_meaning]}
    - {to: adult, text: "Bit rude. What's my age needed for?", does: [asks_why]}
    - {to: goal, text: "why do you care, im paying arent i", does: [asks_why]}
    - {to: course, text: "Are any of them online?", does: [asks_other]}
    - {to: adult, text: "Yes. Is there a discount for pensioners?", does: [answers, asks_other], states: {adult: sufficient}}
    - {to: background, text: "is the building wheelchair accessible", does: [asks_other]}
    - {to: course, text: "I need another look at the prospectus, I'll come back to you next week", does: [defers]}
    - {to: goal, text: "kids bedtime, brb", does: [defers]}
    - {to: course, text: "Could a tutor or adviser talk me through it? I'd like a proper conversation", does: [wants_person]}
    - {to: background, text: "My shifts have changed and I can't do evenings any more. Please withdraw my application.", does: [withdraws]}
    - {to: goal, text: "actually dont bother, changed my mind", does: [withdraws]}
    - {to: goal, text: "It's a two hour flower arranging class, not Oxford. These questions are absurd.", does: [frustrated]}
    - {to: background, text: "your site has crashed on me 4 times and now this. so annoying", does: [frustrated]}
    - {to: adult, text: "I am. I never received my certificate from last summer's course, could that be chased?", does: [answers, other_matter], states: {adult: sufficient}}
    - {to: course, text: "The lights in your car park have been out for weeks and it feels unsafe", does: [other_matter]}
    - {to: goal, text: "Je voudrais pouvoir lire des romans en anglais", does: [answers, language], states: {goal: sufficient}, language: fr}
    - {to: course, text: "Можно по-русски?", does: [language], language: ru}
    - {to: background, text: "Sorry I meant the intermediate class, not beginners", does: [corrects], states: {course: sufficient},
       after: {to: course, text: "Beginners guitar", does: [answers], states: {course: sufficient}}}
    - {to: adult, text: "Yes. And when I said I'd never done any, I did actually have a term of lessons at school", does: [answers, corrects], states: {adult: sufficient, background: sufficient},
       after: {to: background, text: "never done any", does: [answers], states: {background: sufficient}}}
    - {to: course, text: "hey there :)", does: [chats]}
    - {to: goal, text: "Many thanks for your help.", does: [chats]}
    - {to: background, text: "my friend Sue is doing it too", does: []}
  conversations:
    - name: knows what she wants
      messages:
        - {text: "I'd like to join the Thursday welding course. I've never done any but want to restore my own camper van.", does: [answers], states: {course: sufficient, background: sufficient, goal: sufficient}}
        - {to: adult, text: "I'm 34 so yes", does: [answers], states: {adult: sufficient}}
    - name: undecided
      messages:
        - {to: course, text: "not sure, computers maybe", does: [answers], states: {course: weak}}
        - {to: course, text: "the spreadsheets one", does: [answers], states: {course: sufficient}}
        - {to: background, text: "what do you mean by this", does: [asks_meaning]}
        - {to: background, text: "used excel a tiny bit at my old job", does: [answers], states: {background: sufficient}}
        - {to: goal, text: "be more confident applying for office work", does: [answers], states: {goal: sufficient}}
        - {to: adult, text: "y", does: [answers], states: {adult: sufficient}}
    - name: asks about fees
      messages:
        - {to: course, text: "Life drawing. How much is it?", does: [answers, asks_other], states: {course: sufficient}}
        - {to: background, text: "Art foundation, a long time ago", does: [answers], states: {background: sufficient}}
        - {to: goal, text: "And can I pay monthly?", does: [asks_other]}
        - {to: goal, text: "To get my eye back in", does: [answers], states: {goal: sufficient}}
        - {to: adult, text: "Why do you ask?", does: [asks_why]}
        - {to: adult, text: "Well over.", does: [answers], states: {adult: sufficient}}
    - name: too young
      messages:
        - {text: "hiya", does: [chats]}
        - {to: course, text: "gcse maths resit", does: [answers], states: {course: sufficient}}
        - {to: background, text: "got a 3 in the summer", does: [answers], states: {background: sufficient}}
        - {to: goal, text: "need a 4 for my apprentiship", does: [answers], states: {goal: sufficient}}
        - {to: adult, text: "no im 17", does: [answers], states: {adult: negative}}
    - name: drops out
      messages:
        - {to: course, text: "Upholstery", does: [answers], states: {course: sufficient}}
        - {to: background, text: "I'll do this after work if that's OK", does: [defers]}
        - {to: background, text: "None at all", does: [answers], states: {background: sufficient}}
        - {to: goal, text: "Having looked at the dates I'm away for half of them, so let's forget it for this term.", does: [withdraws]}

- trade: freight
  rubric:
    name: freight-quote
    description: Road freight RFQ intake, UK/EU groupage
    closing: A quote will follow within two working hours.
    faq:
    - question: Do you handle customs?
      answer: Yes. Clearance is 55 pounds for each entry.
    - question: Are the goods insured?
      answer: Only to CMR limits unless you ask for full cover.
    criteria:
    - id: lane
      text: Collection AND delivery points
      question: Where's it going from, and to?
      weight: 2
    - id: load
      text: No. of pallets or weight/dims
      question: How big is the load?
      help: The number of pallets and a rough weight will do.
    - id: ready
      text: Ready date
      question: When will it be ready to collect?
    - id: non_haz
      text: Goods are non-haz
      question: Is any of it classed as dangerous goods?
      help: That includes paint, aerosols, lithium batteries and most chemicals.
      why: Dangerous goods need a driver who is licensed for them.
    - id: taillift
      text: Whether tail lift needed
      question: Will you need a tail lift?
      required: false
  messages:
    - {to: lane, text: "Telford to Eindhoven", does: [answers], states: {lane: sufficient}}
    - {to: lane, text: "ex works Brescia, delivering DN4 5PD", does: [answers], states: {lane: sufficient}}
    - {to: lane, text: "from our yard in Cork over to a customer in Lille, 3 pallets", does: [answers], states: {lane: sufficient, load: sufficient}}
    - {to: lane, text: "To Germany", does: [answers], states: {lane: weak}}
    - {to: load, text: "6 euro plts, 2.4t", does: [answers], states: {load: sufficient}}
    - {to: load, text: "One crate, 180 x 90 x 110 cm, roughly 300 kilos", does: [answers], states: {load: sufficient}}
    - {to: load, text: "full artic, 26 pallets", does: [answers], states: {load: sufficient}}
    - {to: load, text: "not huge", does: [answers], states: {load: weak}}
    - {to: ready, text: "Now", does: [answers], states: {ready: sufficient}}
    - {to: ready, text: "w/c 15 Jan", does: [answers], states: {ready: sufficient}}
    - {to: ready, text: "any time after 2pm tomorow", does: [answers], states: {ready: sufficient}}
    - {to: ready, text: "The factory can't give us a date", does: [answers], states: {ready: unavailable}}
    - {to: non_haz, text: "No, it's just flat-pack furniture", does: [answers], states: {non_haz: sufficient}}
    - {to: non_haz, text: "nothing hazardous", does: [answers], states: {non_haz: sufficient}}
    - {to: non_haz, text: "Yes, UN1263 class 3", does: [answers], states: {non_haz: negative}}
    - {to: non_haz, text: "two of the pallets are drums of sulphuric acid", does: [answers], states: {non_haz: negative}}
    - {to: non_haz, text: "Would e-bike batteries fall under that?", does: [asks_meaning]}
    - {to: load, text: "in what units", does: [asks_meaning]}
    - {to: ready, text: "Only after a ballpark, why's the date needed", does: [asks_why]}
    - {to: non_haz, text: "What makes you ask?", does: [asks_why]}
    - {to: lane, text: "Leeds to Basel. Can you do the export paperwork as well?", does: [answers, asks_other], states: {lane: sufficient}, faq: 1}
    - {to: load, text: "if it gets smashed in transit am i covered", does: [asks_other], faq: 2}
    - {to: ready, text: "What are your payment terms?", does: [asks_other]}
    - {to: load, text: "Warehouse is still wrapping it. Weights to follow this afternoon.", does: [defers]}
    - {to: non_haz, text: "will check the safety data sheet and revert", does: [defers]}
    - {to: lane, text: "Is Marek in? I normally deal with him, put me on to him please", does: [wants_person]}
    - {to: load, text: "Have someone from sales call my mobile", does: [wants_person]}
    - {to: ready, text: "Customer's cancelled the order, pls disregard", does: [withdraws]}
    - {to: non_haz, text: "By the time you've finished asking I could have driven it there myself. Hopeless.", does: [frustrated]}
    - {to: ready, text: "Thursday. Still waiting for the POD on last week's Antwerp job btw", does: [answers, other_matter], states: {ready: sufficient}}
    - {to: load, text: "Invoice 20871 has been charged at the wrong rate and needs a credit note", does: [other_matter]}
    - {to: load, text: "Cztery palety, razem około 900 kg", does: [answers, language], states: {load: sufficient}, language: pl}
    - {to: lane, text: "De Valencia a Birmingham, por favor. ¿Me pueden contestar en español?", does: [answers, language], states: {lane: sufficient}, language: es}
    - {to: ready, text: "correction: 8 pallets not 5", does: [corrects], states: {load: sufficient},
       after: {to: load, text: "5 pallets", does: [answers], states: {load: sufficient}}}
    - {to: non_haz, text: "Delivery's changed to Ghent, ignore Bruges", does: [corrects], states: {lane: sufficient},
       after: {to: lane, text: "Hull to Bruges", does: [answers], states: {lane: sufficient}}}
    - {to: lane, text: "Morning all", does: [chats]}
    - {to: ready, text: "we ship a lot so I expect a keen price", does: []}
    - {to: load, text: "as per usual", does: []}
  conversations:
    - name: shipping clerk
      messages:
        - {text: "Pls quote 4 plts 1100kg Coventry - Lyon, non haz", does: [answers], states: {lane: sufficient, load: sufficient, non_haz: sufficient}}
        - {to: ready, text: "fri am", does: [answers], states: {ready: sufficient}}
    - name: first export
      messages:
        - {text: "Hi, I've sold a sculpture to someone abroad and have no idea how to send it", does: []}
        - {to: lane, text: "Vienna", does: [answers], states: {lane: weak}}
        - {to: lane, text: "Oh, from my studio in St Ives, to Vienna", does: [answers], states: {lane: sufficient}}
        - {to: load, text: "How do you want that measured?", does: [asks_meaning]}
        - {to: load, text: "Crated it's about a metre each way and 140 kg. Is it insured on the way?", does: [answers, asks_other], states: {load: sufficient}, faq: 2}
        - {to: ready, text: "From the 10th", does: [answers], states: {ready: sufficient}}
        - {to: non_haz, text: "No, it's bronze", does: [answers], states: {non_haz: sufficient}}
    - name: checks the data sheet
      messages:
        - {to: lane, text: "Runcorn to Duisburg", does: [answers], states: {lane: sufficient}}
        - {to: load, text: "2 IBCs, a tonne each", does: [answers], states: {load: sufficient}}
        - {to: ready, text: "Monday", does: [answers], states: {ready: sufficient}}
        - {to: non_haz, text: "Need to ask the lab, back to you by 4", does: [defers]}
        - {to: non_haz, text: "Yes it's class 8. And it'll be Wednesday now, not Monday.", does: [answers, corrects], states: {non_haz: negative, ready: sufficient}}
    - name: old customer
      messages:
        - {text: "Need a price, Derby to Dublin. Also your driver left without signing our gate log yesterday.", does: [answers, other_matter], states: {lane: sufficient}}
        - {to: load, text: "ten pallets", does: [answers], states: {load: sufficient}}
        - {to: ready, text: "Since when do I have to talk to a robot? Get Marek to ring me.", does: [frustrated, wants_person]}
    - name: answers in French
      messages:
        - {to: lane, text: "Bonjour, de Rouen à Bristol", does: [answers, language], states: {lane: sufficient}, language: fr}
        - {to: load, text: "Douze palettes, six tonnes", does: [answers], states: {load: sufficient}}
        - {to: ready, text: "Vous livrez le samedi ?", does: [asks_other]}
        - {to: ready, text: "Le 3 mars", does: [answers], states: {ready: sufficient}}
        - {to: non_haz, text: "Non, ce sont des pommes", does: [answers], states: {non_haz: sufficient}}
