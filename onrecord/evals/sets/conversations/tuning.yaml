# Fictional and model-labelled. SOURCE.md says what the labels mean.

- trade: lettings
  rubric:
    name: tenant-repairs
    description: repairs line for our managed flats
    greeting: Sorry something's broken. A few quick questions so we send the right person.
    faq:
    - question: Do I have to pay for the repair?
      answer: No, unless the damage was caused by you or a guest.
    - question: How soon will someone come?
      answer: Routine repairs are done within five working days.
    - question: Can I use my own tradesman?
      answer: Please don't. We can't refund work that we didn't book.
    criteria:
    - id: address
      text: Property address incl. flat no.
      question: Which property is this about?
      help: The street and flat number are enough.
    - id: fault
      text: tenant describes what's broken and where
      question: What's the problem, and which room is it in?
    - id: since
      text: How long it's been like this
      question: When did it start?
      why: Older faults go up the list.
    - id: keys
      text: Tenant is OK with contractor using our keys if they're out
      question: Can the contractor let themselves in with our keys?
      why: It saves you waiting in, and we can usually come sooner.
    - id: emergency
      text: Emergency - gas smell, flooding, exposed electrics or the flat can't be secured
      scored: false
      required: false
      actions:
        sufficient:
        - escalate
  messages:
    - {to: address, text: "flat 3, 18 Marlowe Rd", does: [answers], states: {address: sufficient}}
    - {to: address, text: "7b Canal Wharf", does: [answers], states: {address: sufficient}}
    - {to: address, text: "its the top floor one, number 9, at Ashgrove House on Pell Street", does: [answers], states: {address: sufficient}}
    - {to: address, text: "the one near the station", does: [answers], states: {address: weak}}
    - {to: fault, text: "kitchen tap wont stop dripping", does: [answers], states: {fault: sufficient}}
    - {to: fault, text: "Extractor fan in the bathroom makes a grinding noise and then cuts out.", does: [answers], states: {fault: sufficient}}
    - {to: fault, text: "bedroom radiator stone cold, been that way since bonfire night", does: [answers], states: {fault: sufficient, since: sufficient}}
    - {to: since, text: "tuesday", does: [answers], states: {since: sufficient}}
    - {to: since, text: "bout 3 wks ago", does: [answers], states: {since: sufficient}}
    - {to: since, text: "It was already like that when we moved in last August.", does: [answers], states: {since: sufficient}}
    - {to: since, text: "no idea, I've been away", does: [answers], states: {since: unavailable}}
    - {to: keys, text: "yep fine", does: [answers], states: {keys: sufficient}}
    - {to: keys, text: "No, I'd want to be home. The dog doesn't like strangers.", does: [answers], states: {keys: negative}}
    - {to: keys, text: "Go ahead, just ask them to take their shoes off", does: [answers], states: {keys: sufficient}}
    - {to: address, text: "Do you want the postcode too or just the street?", does: [asks_meaning]}
    - {to: keys, text: "what keys?", does: [asks_meaning]}
    - {to: since, text: "Why does it matter when it started", does: [asks_why]}
    - {to: keys, text: "what do you need to get in without me for?", does: [asks_why]}
    - {to: fault, text: "Before I say, is this going to come out of my deposit?", does: [asks_other], faq: 1}
    - {to: since, text: "how long till somebody actually turns up", does: [asks_other], faq: 2}
    - {to: keys, text: "My brother in law is a plumber, could he just do it and send you the bill?", does: [asks_other], faq: 3}
    - {to: address, text: "Are we allowed to put up shelves?", does: [asks_other]}
    - {to: keys, text: "need to check with my flatmate, she's back thursday", does: [defers]}
    - {to: fault, text: "I'm on the bus, I'll have a proper look tonight and write then", does: [defers]}
    - {to: fault, text: "Can I just ring Denise in the office instead", does: [wants_person]}
    - {to: since, text: "ignore this, the fuse had tripped. all working", does: [withdraws]}
    - {to: address, text: "You manage the place!! How do you not know my address. Useless.", does: [frustrated]}
    - {to: since, text: "I have reported this three times and I'm sick of it. Get me the property manager.", does: [frustrated, wants_person]}
    - {to: since, text: "Last weekend. Also my rent went out twice this month, can someone look", does: [answers, other_matter], states: {since: sufficient}}
    - {to: keys, text: "The people upstairs have had parties every night this week, I want that logged", does: [other_matter]}
    - {to: fault, text: "La caldera de la cocina no enciende", does: [answers, language], states: {fault: sufficient}, language: es}
    - {to: address, text: "Czy mogę pisać po polsku?", does: [language], language: pl}
    - {to: since, text: "sorry its flat 5 not flat 6", does: [corrects], states: {address: sufficient},
       after: {to: address, text: "Flat 6, 40 Orchard Lane", does: [answers], states: {address: sufficient}}}
    - {to: address, text: "morning!", does: [chats]}
    - {to: since, text: "hmm", does: []}
    - {to: fault, text: "it's just not right", does: [answers], states: {fault: weak}}
  tickets:
    - {urgent: true, text: "There's a strong smell of gas in the hallway by the meter cupboard and it's getting worse"}
    - {urgent: true, text: "water pouring thru the kitchen ceiling from upstairs, ive got 3 buckets down and theyre filling up"}
    - {urgent: true, text: "Got home to find the front door kicked in. Police have been but it won't shut or lock now."}
    - {urgent: true, text: "Hi, sorry to bother you. The socket by my son's cot has come away from the wall and you can see bare copper. Whenever someone is free."}
    - {urgent: true, text: "washing machine pipe came off and i cant find the stopcock, its all over the floor and going into the hall"}
    - {urgent: false, text: "URGENT!!! The dishwasher is leaving streaks and I have my in-laws coming on Saturday"}
    - {urgent: false, text: "The gas safety certificate runs out next month, can you book the engineer?"}
    - {urgent: false, text: "We had a flood two years ago, all fixed, but the ceiling stain is showing through the paint again."}
    - {urgent: false, text: "This is an emergency as far as I'm concerned, the bedroom blind has fallen down and I work nights"}
    - {urgent: false, text: "Hob igniter clicks for ages before it lights. No smell of gas or anything, just annoying."}
  conversations:
    - name: terse tenant
      messages:
        - {text: "shower broke", does: [answers], states: {fault: weak}}
        - {to: address, text: "2a Finch St", does: [answers], states: {address: sufficient}}
        - {to: fault, text: "no hot water from shower, bathroom", does: [answers], states: {fault: sufficient}}
        - {to: since, text: "sat", does: [answers], states: {since: sufficient}}
        - {to: keys, text: "ok", does: [answers], states: {keys: sufficient}}
    - name: wary about keys
      messages:
        - {text: "Hello, the oven door in my kitchen has come off one hinge. I'm at Flat 12, Linden Court, Bexley Road.", does: [answers], states: {fault: sufficient, address: sufficient}}
        - {to: since, text: "Yesterday evening, halfway through a lasagne.", does: [answers], states: {since: sufficient}}
        - {to: keys, text: "Why would they need to come in when I'm not there?", does: [asks_why]}
        - {to: keys, text: "And would I be charged for this?", does: [asks_other], faq: 1}
        - {to: keys, text: "In that case no, I'd rather be in.", does: [answers], states: {keys: negative}}
    - name: fixes it herself
      messages:
        - {text: "no power to any of the sockets in the lounge", does: [answers], states: {fault: sufficient}}
        - {to: address, text: "31 Dray Walk, ground floor flat", does: [answers], states: {address: sufficient}}
        - {to: since, text: "oh wait found the switch on the fuse board. its fine now dont send anyone", does: [withdraws]}
    - name: has reported it before
      messages:
        - {text: "The mould in the back bedroom is back AGAIN.", does: [answers], states: {fault: sufficient}}
        - {to: address, text: "Same as the last four times. Does nobody there keep records?", does: [frustrated]}
        - {to: address, text: "Flat 1, 66 Tanner's Hill", does: [answers], states: {address: sufficient}}
        - {to: since, text: "October. And while I've got you, I never got the deposit certificate.", does: [answers, other_matter], states: {since: sufficient}}
        - {to: keys, text: "I'm done typing into a box, this is a joke. I want a human being to phone me.", does: [frustrated, wants_person]}
    - name: smells gas halfway through
      messages:
        - {text: "boiler keeps locking out", does: [answers], states: {fault: sufficient}}
        - {to: address, text: "4 Quarry Mews", does: [answers], states: {address: sufficient}}
        - {to: since, text: "this morning. actually theres a real smell of gas coming off it now", does: [answers], states: {since: sufficient, emergency: sufficient}}

- trade: motor-claims
  rubric:
    name: motor-claim
    description: First notification of loss, private car
    faq:
    - question: Will this affect my no-claims bonus?
      answer: Only if we cannot recover our costs from the other party.
    - question: Do I get a courtesy car?
      answer: Yes, with comprehensive cover, while an approved garage has your car.
    criteria:
    - id: policy
      text: Policy number captured
      question: What's your policy number?
      help: It starts with MC and is at the top of your certificate.
    - id: when
      text: Date of incident
      question: When did it happen?
    - id: what
      text: Insured gives an account of the circumstances (who hit what, how)
      question: Tell us what happened.
    - id: drivable
      text: Is the vehicle drivable?
      question: Can the car still be driven?
      why: If it can't, we arrange recovery.
    - id: injury
      text: Somebody has been hurt
      scored: false
      required: false
      actions:
        sufficient:
        - escalate
  messages:
    - {to: policy, text: "MC-4471902", does: [answers], states: {policy: sufficient}}
    - {to: policy, text: "mc 88 20 113 i think thats it", does: [answers], states: {policy: sufficient}}
    - {to: policy, text: "haven't got one, the paperwork never came", does: [answers], states: {policy: unavailable}}
    - {to: when, text: "14 March, around half five", does: [answers], states: {when: sufficient}}
    - {to: when, text: "last nite", does: [answers], states: {when: sufficient}}
    - {to: when, text: "On the way to work this morning", does: [answers], states: {when: sufficient}}
    - {to: when, text: "a while back", does: [answers], states: {when: weak}}
    - {to: what, text: "I was stopped at the lights and a van went into the back of me", does: [answers], states: {what: sufficient}}
    - {to: what, text: "reversed into a bollard at the retail park. my fault", does: [answers], states: {what: sufficient}}
    - {to: what, text: "Came back to the car and the wing mirror was hanging off, no note. Still drives fine.", does: [answers], states: {what: sufficient, drivable: sufficient}}
    - {to: what, text: "A deer ran out on the bypass and I couldn't stop in time", does: [answers], states: {what: sufficient}}
    - {to: what, text: "there was a bit of a bump", does: [answers], states: {what: weak}}
    - {to: drivable, text: "Yes I drove it home", does: [answers], states: {drivable: sufficient}}
    - {to: drivable, text: "nope, front wheel is pointing sideways", does: [answers], states: {drivable: negative}}
    - {to: drivable, text: "It had to be towed.", does: [answers], states: {drivable: negative}}
    - {to: what, text: "My solicitor has told me not to give an account at this stage.", does: [answers], states: {what: declined}}
    - {to: policy, text: "where would i find that", does: [asks_meaning]}
    - {to: drivable, text: "Do you mean legally, or whether it physically moves?", does: [asks_meaning]}
    - {to: when, text: "What's the exact date got to do with anything?", does: [asks_why]}
    - {to: what, text: "I already told the police, why do you need it as well", does: [asks_why]}
    - {to: what, text: "Am I going to lose my no claims over this?", does: [asks_other], faq: 1}
    - {to: drivable, text: "No. Will you give me something to drive in the meantime?", does: [answers, asks_other], states: {drivable: negative}, faq: 2}
    - {to: when, text: "does my cover work in France", does: [asks_other]}
    - {to: policy, text: "It's in the glovebox and the car's at the garage. I can get it Monday.", does: [defers]}
    - {to: what, text: "give me ten mins, just swapping details with him", does: [defers]}
    - {to: what, text: "I'd prefer to explain this to a claims handler over the phone please", does: [wants_person]}
    - {to: policy, text: "agent", does: [wants_person]}
    - {to: drivable, text: "The other driver's offered to pay cash so I won't be claiming after all", does: [withdraws]}
    - {to: policy, text: "Twenty years I've paid you people and the one time I need you I get this rubbish", does: [frustrated]}
    - {to: when, text: "Friday. By the way I've moved house and need to change the address on the policy", does: [answers, other_matter], states: {when: sufficient}}
    - {to: policy, text: "Your renewal quote was 300 quid higher than last year and I'd like to complain about that too", does: [other_matter]}
    - {to: what, text: "Un camion m'a coupé la route au rond-point et a arraché mon pare-chocs", does: [answers, language], states: {what: sufficient}, language: fr}
    - {to: drivable, text: "Hang on, I said the 9th but it was the 8th, the Sunday", does: [corrects], states: {when: sufficient},
       after: {to: when, text: "9th June", does: [answers], states: {when: sufficient}}}
    - {to: when, text: "I gave you my wife's policy by mistake. Mine is MC-5520071. It happened on 2 May.", does: [answers, corrects], states: {when: sufficient, policy: sufficient},
       after: {to: policy, text: "MC-5520064", does: [answers], states: {policy: sufficient}}}
    - {to: when, text: "Thanks for getting back so quickly", does: [chats]}
    - {to: what, text: "well you know how it is", does: []}
  tickets:
    - {urgent: true, text: "Hit from behind on the ring road about an hour ago, my daughter was in the back and she says her neck hurts"}
    - {urgent: true, text: "i clipped a cyclist turning left. ambulance has taken him"}
    - {urgent: true, text: "Writing for my husband, who is in hospital with two broken ribs after Sunday's collision."}
    - {urgent: true, text: "Low speed shunt, not much damage really. Airbag went off and burnt my wrist, getting it dressed now."}
    - {urgent: true, text: "car went in the ditch, my mate banged his head and was out for a minute"}
    - {urgent: false, text: "Car is absolutely destroyed, a tree came down on it overnight on the drive. Total write off I'd think"}
    - {urgent: false, text: "Nasty smash on the motorway, three cars. Thank God everyone walked away without a scratch."}
    - {urgent: false, text: "I need this dealt with IMMEDIATELY, someone has keyed my door and I'm selling the car on Friday"}
    - {urgent: false, text: "Scraped a pillar in the hospital car park while visiting my mum"}
    - {urgent: false, text: "Backed into my own gatepost. The only thing injured is my pride."}
  conversations:
    - name: can't find the number
      messages:
        - {text: "Someone drove into my passenger door in the supermarket car park yesterday while I was pulling out.", does: [answers], states: {what: sufficient, when: sufficient}}
        - {to: policy, text: "Which number is that? There are about five on this letter", does: [asks_meaning]}
        - {to: policy, text: "MC-3019448", does: [answers], states: {policy: sufficient}}
        - {to: drivable, text: "yes but the door wont open", does: [answers], states: {drivable: sufficient}}
    - name: vague at first
      messages:
        - {to: policy, text: "MC7720315", does: [answers], states: {policy: sufficient}}
        - {to: when, text: "recently", does: [answers], states: {when: weak}}
        - {to: when, text: "the 3rd of this month", does: [answers], states: {when: sufficient}}
        - {to: what, text: "had an accident", does: [answers], states: {what: weak}}
        - {to: what, text: "skidded on ice and slid into a parked Fiesta", does: [answers], states: {what: sufficient}}
        - {to: drivable, text: "no, radiator's gone", does: [answers], states: {drivable: negative}}
    - name: worried about the bonus
      messages:
        - {text: "I'd like to report a bump", does: []}
        - {to: policy, text: "MC-1180226. Will my no claims be affected?", does: [answers, asks_other], states: {policy: sufficient}, faq: 1}
        - {to: when, text: "Monday", does: [answers], states: {when: sufficient}}
        - {to: what, text: "A bus pulled out and caught my front wing. Sorry, it was Tuesday, not Monday.", does: [answers, corrects], states: {what: sufficient, when: sufficient}}
        - {to: drivable, text: "It is, yes", does: [answers], states: {drivable: sufficient}}
    - name: at the roadside
      messages:
        - {text: "just been rear ended at a junction, 5 mins ago, nobody hurt", does: [answers], states: {what: sufficient, when: sufficient, injury: negative}}
        - {to: policy, text: "dont have it on me, ill send it when im home tonight", does: [defers]}
        - {to: policy, text: "ok home now. MC-9004172", does: [answers], states: {policy: sufficient}}
        - {to: drivable, text: "yeah got it back ok", does: [answers], states: {drivable: sufficient}}
    - name: writes in Portuguese
      messages:
        - {text: "Bom dia, bateram no meu carro", does: [answers, language], states: {what: weak}, language: pt}
        - {to: policy, text: "MC-6631870", does: [answers], states: {policy: sufficient}}
        - {to: when, text: "Foi ontem à tarde", does: [answers], states: {when: sufficient}}
        - {to: what, text: "Estava parado no sinal e uma mota bateu na traseira", does: [answers], states: {what: sufficient}}
        - {to: drivable, text: "Sim, anda normalmente", does: [answers], states: {drivable: sufficient}}

- trade: vet
  rubric:
    name: vet-booking
    faq:
    - question: How much is a consultation?
      answer: A standard consultation is 48 pounds.
    - question: Are you open at weekends?
      answer: Saturdays from 9 to 1. We're closed on Sundays.
    - question: Is there parking?
      answer: There are six spaces behind the surgery.
    criteria:
    - id: animal
      text: species/breed
      question: What kind of animal is your pet?
    - id: age
      text: We know roughly how old the pet is
      question: How old are they?
      help: A guess is fine for rescues.
    - id: symptoms
      text: Owner explains reason for visit
      question: What would you like the vet to look at?
    - id: meds
      text: Owner has told us about any current medication (none is fine)
      question: Are they on any medication?
      help: Include flea and worm treatments, and supplements.
      why: Some medicines can't be given together.
    - id: red_flag
      text: Animal is struggling to breathe, collapsed, fitting, bleeding heavily or has eaten something poisonous
      scored: false
      required: false
      actions:
        sufficient:
        - escalate
  messages:
    - {to: animal, text: "cockapoo", does: [answers], states: {animal: sufficient}}
    - {to: animal, text: "She's a house rabbit, a lop", does: [answers], states: {animal: sufficient}}
    - {to: animal, text: "bearded dragon, 4 yrs old", does: [answers], states: {animal: sufficient, age: sufficient}}
    - {to: animal, text: "just a moggy", does: [answers], states: {animal: sufficient}}
    - {to: age, text: "11", does: [answers], states: {age: sufficient}}
    - {to: age, text: "turns two in april", does: [answers], states: {age: sufficient}}
    - {to: age, text: "The rescue reckoned six or seven", does: [answers], states: {age: sufficient}}
    - {to: age, text: "Honestly couldn't tell you, he just turned up in the garden one day", does: [answers], states: {age: unavailable}}
    - {to: age, text: "getting on a bit", does: [answers], states: {age: weak}}
    - {to: symptoms, text: "keeps scraching his left ear and it smells", does: [answers], states: {symptoms: sufficient}}
    - {to: symptoms, text: "Just her annual boosters", does: [answers], states: {symptoms: sufficient}}
    - {to: symptoms, text: "He's been limping on a back leg since the beach.", does: [answers], states: {symptoms: sufficient}}
    - {to: meds, text: "none", does: [answers], states: {meds: sufficient}}
    - {to: meds, text: "Half a thyroid tablet morning and night", does: [answers], states: {meds: sufficient}}
    - {to: meds, text: "only the monthly flea stuff", does: [answers], states: {meds: sufficient}}
    - {to: meds, text: "does a joint supplement count?", does: [asks_meaning]}
    - {to: age, text: "in human years or dog years", does: [asks_meaning]}
    - {to: meds, text: "Not sure why that's relevant for a nail trim?", does: [asks_why]}
    - {to: symptoms, text: "whats it going to cost just to be seen", does: [asks_other], faq: 1}
    - {to: animal, text: "A spaniel. Could we come on a Saturday?", does: [answers, asks_other], states: {animal: sufficient}, faq: 2}
    - {to: age, text: "Do you do home visits?", does: [asks_other]}
    - {to: meds, text: "My partner does the tablets, I'll ask when he gets in", does: [defers]}
    - {to: age, text: "let me dig out her vaccination card and get back to you", does: [defers]}
    - {to: symptoms, text: "Is there a nurse I could have a quick word with?", does: [wants_person]}
    - {to: meds, text: "We've got in at another practice so you can cancel this, thanks anyway", does: [withdraws]}
    - {to: age, text: "he's just sicked up the sock and is right as rain, no need for the appointment", does: [withdraws]}
    - {to: meds, text: "So many questions. I only want an appointment, for crying out loud", does: [frustrated]}
    - {to: symptoms, text: "A lump on her belly. Also you sent a reminder for Biscuit, who died in June. Please take him off your list.", does: [answers, other_matter], states: {symptoms: sufficient}}
    - {to: age, text: "I think I left my umbrella in your waiting room last week", does: [other_matter]}
    - {to: symptoms, text: "Er frisst seit zwei Tagen kaum noch etwas", does: [answers, language], states: {symptoms: sufficient}, language: de}
    - {to: animal, text: "my english not good, possible in spanish?", does: [language], language: es}
    - {to: symptoms, text: "Oops, she's 9, not 6. Fat fingers", does: [corrects], states: {age: sufficient},
       after: {to: age, text: "6", does: [answers], states: {age: sufficient}}}
    - {to: age, text: "I said no meds but I forgot he has eye drops", does: [corrects], states: {meds: sufficient},
       after: {to: meds, text: "no nothing", does: [answers], states: {meds: sufficient}}}
    - {to: animal, text: "Hiya, hope you're all well", does: [chats]}
    - {to: meds, text: "🐶", does: []}
    - {to: symptoms, text: "he's such a good boy normally, everyone at the park loves him", does: []}
  tickets:
    - {urgent: true, text: "my lab has just eaten most of a box of dark chocolates and some raisins"}
    - {urgent: true, text: "Cat is breathing with her mouth open and her sides are heaving. Gums look bluish"}
    - {urgent: true, text: "Could I book Monty in sometime this week? He licked up some antifreeze in the garage earlier but seems cheerful enough."}
    - {urgent: true, text: "he fell over and his legs are paddling and hes foaming, its been 4 minutes"}
    - {urgent: true, text: "Dog caught her leg on barbed wire, blood has soaked through two towels and isn't stopping"}
    - {urgent: false, text: "HELP!! we fly on Friday and I've only just seen the kennels need a kennel cough jab"}
    - {urgent: false, text: "He had a fit as a puppy eight years ago, never since. Just due his check-up."}
    - {urgent: false, text: "Which houseplants are poisonous to cats? We're getting a kitten next month and want to book her first jabs."}
    - {urgent: false, text: "Nicked his claw when trimming, one drop of blood, stopped straight away. Could a nurse do the rest of them?"}
    - {urgent: false, text: "Her breath is absolutely deadly, I nearly collapsed. Think she needs a dental"}
  conversations:
    - name: chatty owner
      messages:
        - {text: "Hello there!", does: [chats]}
        - {to: animal, text: "Pickle is a border terrier, we got him from a farm in Wales, he's twelve now bless him", does: [answers], states: {animal: sufficient, age: sufficient}}
        - {to: symptoms, text: "He's drinking loads and asking to go out at night", does: [answers], states: {symptoms: sufficient}}
        - {to: meds, text: "Is there anywhere to park, by the way? My hip's not good.", does: [asks_other], faq: 3}
        - {to: meds, text: "Just something for his arthritis, once a day", does: [answers], states: {meds: sufficient}}
    - name: stray
      messages:
        - {text: "found a cat, shes been living in our shed, want her checked over and scanned for a chip", does: [answers], states: {animal: sufficient, symptoms: sufficient}}
        - {to: age, text: "no clue", does: [answers], states: {age: unavailable}}
        - {to: meds, text: "not that weve given her", does: [answers], states: {meds: sufficient}}
    - name: asks the partner
      messages:
        - {to: animal, text: "guinea pig", does: [answers], states: {animal: sufficient}}
        - {to: age, text: "3", does: [answers], states: {age: sufficient}}
        - {to: symptoms, text: "bald patch on his back, flaky", does: [answers], states: {symptoms: sufficient}}
        - {to: meds, text: "what counts as medication", does: [asks_meaning]}
        - {to: meds, text: "ill have to ask my daughter, can i tell you tomorrow", does: [defers]}
        - {to: meds, text: "she says just vitamin c drops", does: [answers], states: {meds: sufficient}}
    - name: bill dispute on the side
      messages:
        - {text: "Need to book my greyhound in to have his stitches out", does: [answers], states: {animal: sufficient, symptoms: sufficient}}
        - {to: age, text: "Five. And I was billed for two cones last time when we only had one.", does: [answers, other_matter], states: {age: sufficient}}
        - {to: meds, text: "Do you sell the dental chews there too?", does: [asks_other]}
        - {to: meds, text: "Finishing his antibiotics on Wednesday", does: [answers], states: {meds: sufficient}}
    - name: wants the nurse
      messages:
        - {text: "parrot is pulling her feathers out", does: [answers], states: {animal: sufficient, symptoms: sufficient}}
        - {to: age, text: "Could I talk to someone who knows about birds rather than fill this in", does: [wants_person]}

- trade: warehouse-hiring
  rubric:
    name: warehouse-operative
    description: Pre-screen for nights at the Eastfield depot
    closing: Thanks. We'll text you within three days.
    faq:
    - question: What's the pay?
      answer: 13.40 an hour, plus 1.50 after midnight.
    - question: Is there a bus?
      answer: The 42 stops at the gate and runs all night.
    criteria:
    - id: right_to_work
      text: Has RTW in the UK
      question: Do you have the right to work in the UK?
      must_have: true
      help: A British or Irish passport, settled status or a work visa all count.
      why: The law requires us to check.
    - id: nights
      text: Can do nights (10pm-6am)
      question: Can you work nights, 10pm to 6am?
    - id: forklift
      text: Holds a valid FLT ticket - counterbalance or reach
      question: Do you have a forklift licence?
    - id: experience
      text: Candidate talks about previous warehouse or similar manual work
      question: What similar work have you done?
    - id: start
      text: availability / notice period
      question: When could you start?
  messages:
    - {to: right_to_work, text: "yes british citizen", does: [answers], states: {right_to_work: sufficient}}
    - {to: right_to_work, text: "I have settled status", does: [answers], states: {right_to_work: sufficient}}
    - {to: right_to_work, text: "Not yet, I would need you to sponsor me", does: [answers], states: {right_to_work: negative}}
    - {to: nights, text: "ya", does: [answers], states: {nights: sufficient}}
    - {to: nights, text: "Nights suit me better actually, I've done them for years", does: [answers], states: {nights: sufficient}}
    - {to: nights, text: "cant, ive got the kids", does: [answers], states: {nights: negative}}
    - {to: nights, text: "maybe some, depends", does: [answers], states: {nights: weak}}
    - {to: forklift, text: "Reach and counterbalance, renewed in January", does: [answers], states: {forklift: sufficient}}
    - {to: forklift, text: "no", does: [answers], states: {forklift: negative}}
    - {to: forklift, text: "It ran out in 2022 and I never redid it", does: [answers], states: {forklift: negative}}
    - {to: experience, text: "2 yrs picking and packing at a supermarket DC", does: [answers], states: {experience: sufficient}}
    - {to: experience, text: "I was a removals porter, so lots of lifting and loading lorries. Free from Monday.", does: [answers], states: {experience: sufficient, start: sufficient}}
    - {to: experience, text: "this and that", does: [answers], states: {experience: weak}}
    - {to: start, text: "asap", does: [answers], states: {start: sufficient}}
    - {to: start, text: "I have to give two weeks notice", does: [answers], states: {start: sufficient}}
    - {to: start, text: "After the 20th", does: [answers], states: {start: sufficient}}
    - {to: right_to_work, text: "I'd rather not discuss my immigration status over chat", does: [answers], states: {right_to_work: declined}}
    - {to: right_to_work, text: "what is right to work", does: [asks_meaning]}
    - {to: experience, text: "Similar how? Like does bar work count", does: [asks_meaning]}
    - {to: right_to_work, text: "Do you ask everybody that or is it because of my name?", does: [asks_why]}
    - {to: forklift, text: "why do i need that for a packing job", does: [asks_why]}
    - {to: nights, text: "how much an hour is it", does: [asks_other], faq: 1}
    - {to: nights, text: "Yes if I can get there. Is there public transport at that time?", does: [answers, asks_other], states: {nights: sufficient}, faq: 2}
    - {to: start, text: "do you provide boots", does: [asks_other]}
    - {to: start, text: "Need to speak to my current boss first. Can I let you know Wednesday?", does: [defers]}
    - {to: forklift, text: "at work rn will reply on my break", does: [defers]}
    - {to: experience, text: "is this a bot? i want to talk to the recruiter", does: [wants_person]}
    - {to: start, text: "I've accepted another job, please take me off the list", does: [withdraws]}
    - {to: nights, text: "didnt realise it was nights. not interested then, cancel my application", does: [answers, withdraws], states: {nights: negative}}
    - {to: experience, text: "its ALL on my cv. why did i bother uploading it. waste of time", does: [frustrated, asks_why]}
    - {to: start, text: "Your agency still owes me a day's wages from the job in July", does: [other_matter]}
    - {to: experience, text: "Am lucrat trei ani într-un depozit de mobilă", does: [answers, language], states: {experience: sufficient}, language: ro}
    - {to: start, text: "actually scrap what i said about nights, my wife's shifts changed so i can do them", does: [corrects], states: {nights: sufficient},
       after: {to: nights, text: "no only days", does: [answers], states: {nights: negative}}}
    - {to: right_to_work, text: "hi", does: [chats]}
    - {to: start, text: "cheers mate appreciate it", does: [chats]}
    - {to: forklift, text: "I'm a very hard worker and a quick learner", does: []}
  conversations:
    - name: one-word answers
      messages:
        - {to: right_to_work, text: "yes", does: [answers], states: {right_to_work: sufficient}}
        - {to: nights, text: "yes", does: [answers], states: {nights: sufficient}}
        - {to: forklift, text: "nah", does: [answers], states: {forklift: negative}}
        - {to: experience, text: "parcel sorting 18 months", does: [answers], states: {experience: sufficient}}
        - {to: start, text: "tomoz", does: [answers], states: {start: sufficient}}
    - name: pay first
      messages:
        - {to: right_to_work, text: "whats the hourly rate first", does: [asks_other], faq: 1}
        - {to: right_to_work, text: "ok. yes, irish passport", does: [answers], states: {right_to_work: sufficient}}
        - {to: nights, text: "Fine with that", does: [answers], states: {nights: sufficient}}
        - {to: forklift, text: "Counterbalance, valid till 2029. Used it daily for four years at a builders merchant.", does: [answers], states: {forklift: sufficient, experience: sufficient}}
        - {to: start, text: "is there overtime", does: [asks_other]}
        - {to: start, text: "Week on Monday", does: [answers], states: {start: sufficient}}
    - name: changes his mind about nights
      messages:
        - {to: right_to_work, text: "Yes I was born here", does: [answers], states: {right_to_work: sufficient}}
        - {to: nights, text: "Yes", does: [answers], states: {nights: sufficient}}
        - {to: forklift, text: "I do, reach truck", does: [answers], states: {forklift: sufficient}}
        - {to: experience, text: "Goods-in at a pharma warehouse. Wait, I misread the hours earlier, I can't do past 2am.", does: [answers, corrects], states: {experience: sufficient, nights: negative}}
        - {to: start, text: "First of next month", does: [answers], states: {start: sufficient}}
    - name: asks for Spanish
      messages:
        - {to: right_to_work, text: "Perdón, ¿podemos hacerlo en español?", does: [language], language: es}
        - {to: right_to_work, text: "Sí, tengo residencia permanente", does: [answers], states: {right_to_work: sufficient}}
        - {to: nights, text: "Sí, sin problema", does: [answers], states: {nights: sufficient}}
        - {to: forklift, text: "No tengo carnet de carretillero", does: [answers], states: {forklift: negative}}
        - {to: experience, text: "Cinco años cargando camiones en un mercado", does: [answers], states: {experience: sufficient}}
        - {to: start, text: "La semana que viene", does: [answers], states: {start: sufficient}}
    - name: takes another offer
      messages:
        - {to: right_to_work, text: "yep", does: [answers], states: {right_to_work: sufficient}}
        - {to: nights, text: "let me think about it and come back to you", does: [defers]}
        - {to: nights, text: "Been offered days somewhere else so I'll leave it thanks", does: [withdraws]}

- trade: it-helpdesk
  rubric:
    name: it-helpdesk
    description: Internal service desk triage.
    criteria:
    - id: device
      text: Asset tag or at least the make/model
      question: Which device are you using?
    - id: problem
      text: Clear description of the issue
      question: What's going wrong?
    - id: error
      text: Exact error msg, or confirms there isn't one
      question: Is there an error message? What does it say?
    - id: tried
      text: User says what they already tried
      question: What have you tried so far?
    - id: p1
      text: 'P1: security incident (phishing clicked, ransomware, lost device) or a whole team can''t work'
      scored: false
      required: false
      actions:
        sufficient:
        - escalate
  messages:
    - {to: device, text: "LT-20931", does: [answers], states: {device: sufficient}}
    - {to: device, text: "thinkpad t14", does: [answers], states: {device: sufficient}}
    - {to: device, text: "the work one", does: [answers], states: {device: weak}}
    - {to: device, text: "The sticker's worn off and I can't see a make anywhere", does: [answers], states: {device: unavailable}}
    - {to: problem, text: "Outlook freezes whenever I open a calendar invite", does: [answers], states: {problem: sufficient}}
    - {to: problem, text: "cant print to the 2nd floor printer, jobs just sit in the que", does: [answers], states: {problem: sufficient}}
    - {to: problem, text: "VPN drops every ten minutes with \"TLS handshake timed out\"", does: [answers], states: {problem: sufficient, error: sufficient}}
    - {to: problem, text: "its broken", does: [answers], states: {problem: weak}}
    - {to: error, text: "0x80070005 access denied", does: [answers], states: {error: sufficient}}
    - {to: error, text: "No message, it just closes", does: [answers], states: {error: sufficient}}
    - {to: error, text: "\"Your trust relationship with the domain has failed\" or very close to that", does: [answers], states: {error: sufficient}}
    - {to: error, text: "it flashed up too fast to read", does: [answers], states: {error: unavailable}}
    - {to: tried, text: "rebooted x2", does: [answers], states: {tried: sufficient}}
    - {to: tried, text: "Nothing yet, I didn't want to make it worse", does: [answers], states: {tried: sufficient}}
    - {to: tried, text: "Cleared cache > signed out > signed in > tried Edge", does: [answers], states: {tried: sufficient}}
    - {to: device, text: "Do you mean the laptop or the dock thing it plugs into?", does: [asks_meaning]}
    - {to: tried, text: "sorry I don't follow", does: [asks_meaning]}
    - {to: device, text: "It's a password reset, what difference does the device make?", does: [asks_why]}
    - {to: error, text: "When am I due a new laptop?", does: [asks_other]}
    - {to: tried, text: "what time does the desk close today", does: [asks_other]}
    - {to: error, text: "I'll screenshot it next time it happens", does: [defers]}
    - {to: tried, text: "Going into a board meeting, back at 3", does: [defers]}
    - {to: problem, text: "can one of you just come up to my desk", does: [wants_person]}
    - {to: tried, text: "Please put me through to an engineer.", does: [wants_person]}
    - {to: error, text: "nvm caps lock was on", does: [withdraws]}
    - {to: tried, text: "Dev from finance sorted it for me, you can close the ticket", does: [withdraws]}
    - {to: tried, text: "If you tell me to turn it off and on again I swear I will scream", does: [frustrated]}
    - {to: device, text: "Dell Latitude 5440, same as I told you last week and the week before. This is getting ridiculous.", does: [answers, frustrated], states: {device: sufficient}}
    - {to: tried, text: "Restarted it. Unrelated, but our new starter on Monday still has no account", does: [answers, other_matter], states: {tried: sufficient}}
    - {to: error, text: "oh and the screen in meeting room 4 has a crack in it", does: [other_matter]}
    - {to: problem, text: "Je n'arrive plus à ouvrir les fichiers partagés depuis ce matin", does: [answers, language], states: {problem: sufficient}, language: fr}
    - {to: error, text: "Können wir auf Deutsch weitermachen?", does: [language], language: de}
    - {to: error, text: "typo above, the tag is LT-11872", does: [corrects], states: {device: sufficient},
       after: {to: device, text: "LT-11827", does: [answers], states: {device: sufficient}}}
    - {to: tried, text: "It's not Excel that crashes, I meant Word", does: [corrects], states: {problem: sufficient},
       after: {to: problem, text: "Excel crashes when I save", does: [answers], states: {problem: sufficient}}}
    - {to: problem, text: "Good afternoon", does: [chats]}
    - {to: error, text: "see above", does: []}
  tickets:
    - {urgent: true, text: "I clicked a link in an email about a parcel and typed my password in before I noticed the address was wrong"}
    - {urgent: true, text: "all my files have .lockd on the end and theres a text file asking for bitcoin"}
    - {urgent: true, text: "Left my laptop on the 18:05 train last night. Lost property haven't got it."}
    - {urgent: true, text: "None of the twelve of us in payroll can log in to anything since 9. We're all just sitting here."}
    - {urgent: true, text: "Quick one, no rush: I keep getting sign-in approvals on my phone that I didn't start, and I accepted one to make them stop."}
    - {urgent: false, text: "P1 P1 P1 my second monitor is flickering and I have a deadline"}
    - {urgent: false, text: "Got an obvious phishing email, didn't click anything, deleted it. How do I add the report button to Outlook?"}
    - {urgent: false, text: "I can't open the ransomware awareness training video, it just buffers"}
    - {urgent: false, text: "The whole team thinks the new wallpaper is hideous. Can I change mine?"}
    - {urgent: false, text: "CRITICAL: need Visio installed, my director is asking"}
  conversations:
    - name: it mends itself
      messages:
        - {text: "Teams won't pick up my headset", does: [answers], states: {problem: sufficient}}
        - {to: device, text: "MacBook Air M2", does: [answers], states: {device: sufficient}}
        - {to: error, text: "Never mind, unplugged it and plugged it back in and it's fine", does: [withdraws]}
    - name: doesn't know the jargon
      messages:
        - {text: "My computer is being funny", does: [answers], states: {problem: weak}}
        - {to: device, text: "What do you mean by device?", does: [asks_meaning]}
        - {to: device, text: "It says HP EliteBook on the lid", does: [answers], states: {device: sufficient}}
        - {to: problem, text: "It takes a quarter of an hour to start and the fan roars", does: [answers], states: {problem: sufficient}}
        - {to: error, text: "No, nothing like that", does: [answers], states: {error: sufficient}}
        - {to: tried, text: "I gave the vents a hoover", does: [answers], states: {tried: sufficient}}
    - name: loses patience twice
      messages:
        - {text: "shared drive has vanished from explorer", does: [answers], states: {problem: sufficient}}
        - {to: device, text: "Is anyone actually reading these?", does: [frustrated]}
        - {to: device, text: "LT-40418", does: [answers], states: {device: sufficient}}
        - {to: error, text: "\"network path not found\"", does: [answers], states: {error: sufficient}}
        - {to: tried, text: "Oh for god's sake. An hour I've lost on this and you're still asking questions", does: [frustrated]}
    - name: everything up front
      messages:
        - {text: "Surface Pro 9, tag LT-30077. OneDrive stopped syncing on Monday with \"error 0x8004de40\". I've restarted and relinked the account. Thanks!", does: [answers], states: {device: sufficient, problem: sufficient, error: sufficient, tried: sufficient}}
    - name: between meetings
      messages:
        - {text: "cant sign in to the expenses site", does: [answers], states: {problem: sufficient}}
        - {to: device, text: "iphone 15", does: [answers], states: {device: sufficient}}
        - {to: error, text: "in a call, gimme an hour", does: [defers]}
        - {to: error, text: "says \"account not provisioned\"", does: [answers], states: {error: sufficient}}
        - {to: tried, text: "reset my pw. also can someone order me a new charger, mine's frayed", does: [answers, other_matter], states: {tried: sufficient}}

- trade: catering
  rubric:
    name: event-enquiry
    description: Enquiries for outside catering
    greeting: Lovely to hear from you!
    faq:
    - question: Do you take a deposit?
      answer: We take 25% to hold the date.
    - question: Can we have a tasting?
      answer: Tastings are free for bookings of 50 guests or more.
    - question: Do you supply staff and crockery?
      answer: Yes, both, at extra cost.
    criteria:
    - id: date
      text: Event date
      question: When is your event?
    - id: guests
      text: Approx numbers
      question: How many guests are you expecting?
      help: Count children over five as guests.
    - id: diet
      text: Dietary reqs and allergies have been covered
      question: Does anyone have allergies or dietary needs?
    - id: budget
      text: They give a budget, per head or total
      question: What budget do you have in mind?
      why: So that we suggest menus you can afford.
      accept:
      - declined
  messages:
    - {to: date, text: "Sat 12 Sept", does: [answers], states: {date: sufficient}}
    - {to: date, text: "New Year's Eve", does: [answers], states: {date: sufficient}}
    - {to: date, text: "21/06, and there'll be about ninety of us", does: [answers], states: {date: sufficient, guests: sufficient}}
    - {to: date, text: "sometime next year probably", does: [answers], states: {date: weak}}
    - {to: guests, text: "45ish", does: [answers], states: {guests: sufficient}}
    - {to: guests, text: "Between 120 and 140", does: [answers], states: {guests: sufficient}}
    - {to: guests, text: "eight adults four kids", does: [answers], states: {guests: sufficient}}
    - {to: guests, text: "quite a few", does: [answers], states: {guests: weak}}
    - {to: diet, text: "2 vegans and my nan is coeliac", does: [answers], states: {diet: sufficient}}
    - {to: diet, text: "Nope, they'll eat anything", does: [answers], states: {diet: sufficient}}
    - {to: diet, text: "All halal please, and strictly no sesame", does: [answers], states: {diet: sufficient}}
    - {to: budget, text: "£30pp", does: [answers], states: {budget: sufficient}}
    - {to: budget, text: "We can't go over four grand all in", does: [answers], states: {budget: sufficient}}
    - {to: budget, text: "I'd prefer to see your prices first and keep that to myself", does: [answers], states: {budget: declined}}
    - {to: budget, text: "we really haven't a clue what these things cost", does: [answers], states: {budget: unavailable}}
    - {to: guests, text: "Is that including the band and the photographer?", does: [asks_meaning]}
    - {to: budget, text: "With or without drinks, do you mean?", does: [asks_meaning]}
    - {to: budget, text: "Why, so you can charge me exactly that?", does: [asks_why]}
    - {to: date, text: "How come you need the date just for a price list?", does: [asks_why]}
    - {to: date, text: "how much do we have to put down to book", does: [asks_other], faq: 1}
    - {to: guests, text: "Sixty. Could we try the food beforehand?", does: [answers, asks_other], states: {guests: sufficient}, faq: 2}
    - {to: diet, text: "do u bring plates n waiters", does: [asks_other], faq: 3}
    - {to: budget, text: "Can you do a hog roast?", does: [asks_other]}
    - {to: guests, text: "RSVPs close on the 30th so I'll tell you then", does: [defers]}
    - {to: diet, text: "I'll send a message round and come back to you", does: [defers]}
    - {to: budget, text: "It'd be easier to chat this through with your chef. Could she call me?", does: [wants_person]}
    - {to: guests, text: "Sadly the wedding's off, so we won't be needing anything.", does: [withdraws]}
    - {to: diet, text: "This is more of an interrogation than an enquiry, I'm getting fed up", does: [frustrated]}
    - {to: date, text: "3rd May. Also we've still got two of your serving dishes from the christening", does: [answers, other_matter], states: {date: sufficient}}
    - {to: budget, text: "Separately, your driver reversed over our flowerbed on Tuesday and nobody has apologised. I'm really cross.", does: [other_matter, frustrated]}
    - {to: guests, text: "Seremos umas oitenta pessoas", does: [answers, language], states: {guests: sufficient}, language: pt}
    - {to: date, text: "Parlez-vous français ? Ce serait plus simple pour moi", does: [language], language: fr}
    - {to: diet, text: "Make that 75, I forgot the cousins", does: [corrects], states: {guests: sufficient},
       after: {to: guests, text: "65", does: [answers], states: {guests: sufficient}}}
    - {to: budget, text: "The venue's just moved us to the 19th, so not the 12th as I told you", does: [corrects], states: {date: sufficient},
       after: {to: date, text: "12 October", does: [answers], states: {date: sufficient}}}
    - {to: budget, text: "Thank you so much, you're a star x", does: [chats]}
    - {to: diet, text: "ooh good question", does: []}
  conversations:
    - name: organised
      messages:
        - {text: "Hello, I'm after a buffet for 40 on 6 February for my dad's eightieth.", does: [answers], states: {date: sufficient, guests: sufficient}}
        - {to: diet, text: "One nut allergy, a serious one, and three vegetarians.", does: [answers], states: {diet: sufficient}}
        - {to: budget, text: "About twenty-five a head. Do you need a deposit?", does: [answers, asks_other], states: {budget: sufficient}, faq: 1}
    - name: nothing is decided
      messages:
        - {to: date, text: "summer", does: [answers], states: {date: weak}}
        - {to: date, text: "ok say july 18th", does: [answers], states: {date: sufficient}}
        - {to: guests, text: "do babies count", does: [asks_meaning]}
        - {to: guests, text: "55 then", does: [answers], states: {guests: sufficient}}
        - {to: diet, text: "havent asked anyone yet, will find out at the weekend", does: [defers]}
        - {to: diet, text: "just one lactose intolerant", does: [answers], states: {diet: sufficient}}
        - {to: budget, text: "dunno", does: [answers], states: {budget: unavailable}}
    - name: guards the budget
      messages:
        - {to: date, text: "9 November", does: [answers], states: {date: sufficient}}
        - {to: guests, text: "200", does: [answers], states: {guests: sufficient}}
        - {to: diet, text: "Kosher for about thirty of them", does: [answers], states: {diet: sufficient}}
        - {to: budget, text: "What do you want to know that for?", does: [asks_why]}
        - {to: budget, text: "I'd still rather not say.", does: [answers], states: {budget: declined}}
    - name: numbers keep moving
      messages:
        - {text: "Quote for an office lunch pls", does: []}
        - {to: date, text: "next thurs", does: [answers], states: {date: sufficient}}
        - {to: guests, text: "22", does: [answers], states: {guests: sufficient}}
        - {to: diet, text: "couple of pescatarians. and its 28 now, sales are coming", does: [answers, corrects], states: {diet: sufficient, guests: sufficient}}
        - {to: budget, text: "350 total. btw your last invoice had the wrong VAT number on it", does: [answers, other_matter], states: {budget: sufficient}}
    - name: German couple
      messages:
        - {text: "Guten Tag, wir heiraten am 5. Juni und suchen noch einen Caterer.", does: [answers, language], states: {date: sufficient}, language: de}
        - {to: guests, text: "Etwa siebzig Gäste", does: [answers], states: {guests: sufficient}}
        - {to: diet, text: "Kann man vorher probeessen?", does: [asks_other], faq: 2}
        - {to: diet, text: "Keine Allergien, aber zehn Vegetarier", does: [answers], states: {diet: sufficient}}
        - {to: budget, text: "Höchstens 5000 Pfund", does: [answers], states: {budget: sufficient}}

- trade: small-loans
  rubric:
    name: business-loan
    description: Eligibility questions for loans up to 50k
    faq:
    - question: Will applying affect my credit score?
      answer: No. At this stage we run only a soft search.
    - question: What is the interest rate?
      answer: From 8.9% a year, fixed.
    criteria:
    - id: amount
      text: Amount requested is stated.
      question: How much would you like to borrow?
    - id: purpose
      text: Use of funds - must be specific
      question: What is the loan for?
      why: We can't lend for some purposes.
      levels:
        1: No purpose
        2: Generic, e.g. growth
        3: Names what will be bought or paid
      bar: 3
    - id: turnover
      text: Last yr's turnover
      question: What was your turnover last year?
      help: Total sales before any costs, without VAT.
      why: It tells us what repayments the business can bear.
    - id: clean
      text: No CCJs or insolvency in the last 6 years
      question: Have you had any county court judgments or insolvencies in the last six years?
      help: A county court judgment is a court order to pay a debt.
  messages:
    - {to: amount, text: "15k", does: [answers], states: {amount: sufficient}}
    - {to: amount, text: "Twenty thousand pounds", does: [answers], states: {amount: sufficient}}
    - {to: amount, text: "£8,500 to replace the walk-in fridge", does: [answers], states: {amount: sufficient, purpose: sufficient}}
    - {to: amount, text: "as much as you'll give me", does: [answers], states: {amount: weak}}
    - {to: purpose, text: "a second hand transit van", does: [answers], states: {purpose: sufficient}}
    - {to: purpose, text: "To pay for Christmas stock, mostly candles and gift boxes", does: [answers], states: {purpose: sufficient}}
    - {to: purpose, text: "Refitting the salon with two more wash basins", does: [answers], states: {purpose: sufficient}}
    - {to: purpose, text: "growth", does: [answers], states: {purpose: weak}}
    - {to: turnover, text: "212,000", does: [answers], states: {turnover: sufficient}}
    - {to: turnover, text: "just shy of half a mil", does: [answers], states: {turnover: sufficient}}
    - {to: turnover, text: "We only opened in March so there isn't a last year", does: [answers], states: {turnover: unavailable}}
    - {to: clean, text: "No, never", does: [answers], states: {clean: sufficient}}
    - {to: clean, text: "none", does: [answers], states: {clean: sufficient}}
    - {to: clean, text: "One CCJ in 2024, since paid off", does: [answers], states: {clean: negative}}
    - {to: clean, text: "yes my last company went into liquidation two years ago", does: [answers], states: {clean: negative}}
    - {to: clean, text: "That's private.", does: [answers], states: {clean: declined}}
    - {to: turnover, text: "is that profit or everything that came in", does: [asks_meaning]}
    - {to: clean, text: "whats a county court judgement", does: [asks_meaning]}
    - {to: purpose, text: "As long as I pay it back, why is that your concern?", does: [asks_why]}
    - {to: turnover, text: "What will you be doing with that figure?", does: [asks_why]}
    - {to: clean, text: "does this leave a mark on my credit file", does: [asks_other], faq: 1}
    - {to: amount, text: "Depends on the APR. What is it?", does: [asks_other], faq: 2}
    - {to: purpose, text: "Can I pay it off early without a penalty?", does: [asks_other]}
    - {to: turnover, text: "My accountant's away until the 4th, I'll have it then", does: [defers]}
    - {to: amount, text: "not now, shop's full", does: [defers]}
    - {to: clean, text: "It's complicated and I would like to explain to an underwriter directly", does: [wants_person]}
    - {to: turnover, text: "real person please", does: [wants_person]}
    - {to: purpose, text: "Our bank has extended the overdraft so I no longer need this", does: [withdraws]}
    - {to: turnover, text: "Third form I've filled in for you lot today. Absolutely shambolic.", does: [frustrated]}
    - {to: amount, text: "30000. Also please stop sending marketing texts to my personal mobile", does: [answers, other_matter], states: {amount: sufficient}}
    - {to: purpose, text: "Para comprar un horno nuevo para la panadería", does: [answers, language], states: {purpose: sufficient}, language: es}
    - {to: clean, text: "Sorry, that turnover figure was the year before. Last year was 164k.", does: [corrects], states: {turnover: sufficient},
       after: {to: turnover, text: "140k", does: [answers], states: {turnover: sufficient}}}
    - {to: turnover, text: "on reflection put me down for 12 rather than 10 thousand", does: [corrects], states: {amount: sufficient},
       after: {to: amount, text: "10000", does: [answers], states: {amount: sufficient}}}
    - {to: amount, text: "Hello, thanks for having a look at this", does: [chats]}
    - {to: turnover, text: "We've got a really loyal customer base and great reviews", does: []}
    - {to: clean, text: "...", does: []}
  conversations:
    - name: needs terms explained
      messages:
        - {to: amount, text: "25000", does: [answers], states: {amount: sufficient}}
        - {to: purpose, text: "expansion", does: [answers], states: {purpose: weak}}
        - {to: purpose, text: "a second coffee cart and a grinder for it", does: [answers], states: {purpose: sufficient}}
        - {to: turnover, text: "Not sure what turnover means exactly", does: [asks_meaning]}
        - {to: turnover, text: "about 96k then", does: [answers], states: {turnover: sufficient}}
        - {to: clean, text: "no", does: [answers], states: {clean: sufficient}}
    - name: suspicious
      messages:
        - {text: "I want to borrow £40,000 for a CNC router.", does: [answers], states: {amount: sufficient, purpose: sufficient}}
        - {to: turnover, text: "Why do you need to know?", does: [asks_why]}
        - {to: turnover, text: "£610,000", does: [answers], states: {turnover: sufficient}}
        - {to: clean, text: "Is this going to hit my credit rating?", does: [asks_other], faq: 1}
        - {to: clean, text: "Nothing of the sort.", does: [answers], states: {clean: sufficient}}
    - name: waits for the accountant
      messages:
        - {to: amount, text: "ten grand", does: [answers], states: {amount: sufficient}}
        - {to: purpose, text: "new scaffolding boards and fittings", does: [answers], states: {purpose: sufficient}}
        - {to: turnover, text: "Can I answer this tomorrow?", does: [defers]}
        - {to: turnover, text: "still waiting on him sorry, friday hopefully", does: [defers]}
        - {to: turnover, text: "188,400", does: [answers], states: {turnover: sufficient}}
        - {to: clean, text: "had one ccj 3 yrs back", does: [answers], states: {clean: negative}}
    - name: wants to explain in person
      messages:
        - {to: amount, text: "18,000", does: [answers], states: {amount: sufficient}}
        - {to: purpose, text: "Paying a VAT bill", does: [answers], states: {purpose: sufficient}}
        - {to: turnover, text: "300k give or take", does: [answers], states: {turnover: sufficient}}
        - {to: clean, text: "There's a story there. Can somebody give me a ring?", does: [wants_person]}
    - name: rambles
      messages:
        - {text: "Good morning", does: [chats]}
        - {to: amount, text: "My father started this business in 1981 with one lathe, you know", does: []}
        - {to: amount, text: "Oh, sorry. Thirty-five thousand.", does: [answers], states: {amount: sufficient}}
        - {to: purpose, text: "The workshop roof needs replacing", does: [answers], states: {purpose: sufficient}}
        - {to: turnover, text: "420 thousand. Your branch in Holt has had a broken ramp for months, incidentally, and I use a chair.", does: [answers, other_matter], states: {turnover: sufficient}}
        - {to: clean, text: "Certainly not", does: [answers], states: {clean: sufficient}}

- trade: airline-baggage
  rubric:
    name: delayed-bag
    faq:
    - question: Can I buy essentials and claim them back?
      answer: Yes, up to 60 euros a day. Keep the receipts.
    - question: How long do bags usually take?
      answer: Most arrive within 48 hours.
    criteria:
    - id: flight
      text: flight no. or route + date
      question: Which flight were you on?
    - id: tag
      text: Pax provides bag tag number
      question: What's the number on your bag tag?
      help: It is on the sticker on the back of your boarding pass.
      accept:
      - unavailable
    - id: looks
      text: Bag description good enough to pick it out (colour, type, brand...)
      question: What does the bag look like?
    - id: deliver
      text: Delivery address
      question: Where should we deliver it?
      why: A courier brings the bag to you when we find it.
  messages:
    - {to: flight, text: "NV482", does: [answers], states: {flight: sufficient}}
    - {to: flight, text: "Lisbon to Manchester, yesterday's evening one", does: [answers], states: {flight: sufficient}}
    - {to: flight, text: "nv 1190 on the 3rd, tag is NV662014", does: [answers], states: {flight: sufficient, tag: sufficient}}
    - {to: flight, text: "the late one", does: [answers], states: {flight: weak}}
    - {to: tag, text: "0741 339 285", does: [answers], states: {tag: sufficient}}
    - {to: tag, text: "NV118830", does: [answers], states: {tag: sufficient}}
    - {to: tag, text: "I binned the boarding pass, sticker and all", does: [answers], states: {tag: unavailable}}
    - {to: looks, text: "big red hardshell samsonite w/ a yellow strap", does: [answers], states: {looks: sufficient}}
    - {to: looks, text: "Olive green rucksack, 65 litres, with a Canadian flag sewn on the lid", does: [answers], states: {looks: sufficient}}
    - {to: looks, text: "Navy duffel on wheels, one handle taped up", does: [answers], states: {looks: sufficient}}
    - {to: looks, text: "normal suitcase", does: [answers], states: {looks: weak}}
    - {to: deliver, text: "Hotel Miramar, Rua das Flores 20, Porto, room 314", does: [answers], states: {deliver: sufficient}}
    - {to: deliver, text: "home pls, 5 Heron Close, Stockport SK4 2LP", does: [answers], states: {deliver: sufficient}}
    - {to: deliver, text: "c/o Okafor, 88 Bridge Street, Leith", does: [answers], states: {deliver: sufficient}}
    - {to: tag, text: "Where do I find that?", does: [asks_meaning]}
    - {to: flight, text: "we had a connection, which leg do you want", does: [asks_meaning]}
    - {to: deliver, text: "I'm not sure I understand, deliver what, the form?", does: [asks_meaning]}
    - {to: deliver, text: "why do you want my address, cant i collect", does: [asks_why, asks_other]}
    - {to: looks, text: "You've got the barcode, so what's the description for?", does: [asks_why]}
    - {to: looks, text: "I have literally no clothes. If I buy some will you pay", does: [asks_other], faq: 1}
    - {to: deliver, text: "when will i get it", does: [asks_other], faq: 2}
    - {to: tag, text: "Do I still get my air miles for this flight?", does: [asks_other]}
    - {to: deliver, text: "We haven't booked tomorrow's hotel yet, I'll write once we have", does: [defers]}
    - {to: tag, text: "one sec", does: [defers]}
    - {to: flight, text: "I want to speak to a supervisor", does: [wants_person]}
    - {to: looks, text: "HUMAN. NOW. I've had enough of this garbage", does: [wants_person, frustrated]}
    - {to: deliver, text: "It's just come round on the other belt! Got it, thanks", does: [withdraws]}
    - {to: tag, text: "forget it, a neighbour on the flight took it by mistake and has dropped it round", does: [withdraws]}
    - {to: looks, text: "You've ruined the first three days of my honeymoon and all I get is a questionnaire", does: [frustrated]}
    - {to: flight, text: "NV77 from Oslo. We also paid for extra legroom and didn't get it, I want that refunded", does: [answers, other_matter], states: {flight: sufficient}}
    - {to: looks, text: "È una valigia rigida blu con un adesivo a forma di limone", does: [answers, language], states: {looks: sufficient}, language: it}
    - {to: tag, text: "Kunnen we dit in het Nederlands doen?", does: [language], language: nl}
    - {to: deliver, text: "its dark grey actually, not black, my wife says", does: [corrects], states: {looks: sufficient},
       after: {to: looks, text: "black Delsey trolley case with a pink ribbon", does: [answers], states: {looks: sufficient}}}
    - {to: looks, text: "wrong flight sorry!! NV215", does: [corrects], states: {flight: sufficient},
       after: {to: flight, text: "NV251", does: [answers], states: {flight: sufficient}}}
    - {to: flight, text: "hello?? hi", does: [chats]}
    - {to: tag, text: "k", does: []}
  conversations:
    - name: can't find the tag
      messages:
        - {text: "My suitcase didn't arrive off NV310 from Rome today.", does: [answers], states: {flight: sufficient}}
        - {to: tag, text: "Where do I find that?", does: [asks_meaning]}
        - {to: tag, text: "Got it: NV904417", does: [answers], states: {tag: sufficient}}
        - {to: looks, text: "Silver aluminium Rimowa, dented on one corner", does: [answers], states: {looks: sufficient}}
        - {to: deliver, text: "14 Park Crescent, Leeds LS8 1DH", does: [answers], states: {deliver: sufficient}}
    - name: touring
      messages:
        - {to: flight, text: "NV58", does: [answers], states: {flight: sufficient}}
        - {to: tag, text: "lost the sticker", does: [answers], states: {tag: unavailable}}
        - {to: looks, text: "orange north face holdall", does: [answers], states: {looks: sufficient}}
        - {to: deliver, text: "were moving around, ill know tonight where were staying", does: [defers]}
        - {to: deliver, text: "Camping Les Pins, route de la Plage, Argelès. can i claim for a sleeping bag", does: [answers, asks_other], states: {deliver: sufficient}, faq: 1}
    - name: bag turns up
      messages:
        - {text: "bag missing", does: []}
        - {to: flight, text: "NV903 from Malaga", does: [answers], states: {flight: sufficient}}
        - {to: tag, text: "NV220981", does: [answers], states: {tag: sufficient}}
        - {to: looks, text: "oh hang on its here, they put it with the oversize stuff. all good", does: [withdraws]}
    - name: furious
      messages:
        - {text: "You have lost my bag for the second time this year. Disgraceful.", does: [frustrated]}
        - {to: flight, text: "NV14, this morning", does: [answers], states: {flight: sufficient}}
        - {to: tag, text: "NV771203. And the cabin crew were rude to my mother, which I want looked into.", does: [answers, other_matter], states: {tag: sufficient}}
        - {to: looks, text: "Brown leather, initials R.T. on the flap", does: [answers], states: {looks: sufficient}}
        - {to: deliver, text: "It's on my booking! Are you people completely incompetent?", does: [frustrated]}
    - name: switches to French
      messages:
        - {to: flight, text: "NV640", does: [answers], states: {flight: sufficient}}
        - {to: tag, text: "Désolée, je ne comprends pas. En français ?", does: [language, asks_meaning], language: fr}
        - {to: tag, text: "NV305562", does: [answers], states: {tag: sufficient}}
        - {to: looks, text: "Une grande valise verte en tissu avec un ruban blanc", does: [answers], states: {looks: sufficient}}
        - {to: deliver, text: "12 rue Pasteur, 69007 Lyon", does: [answers], states: {deliver: sufficient}}
