name: refund-request
criteria:
  - id: order
    text: The customer gives an order number.
    question: Which order is this about?
    value: {type: text, pattern: 'A-\d{4}'}
  - id: fault
    text: The customer says what is wrong with the product.
    question: What went wrong?
  - id: arrived
    text: The customer says when the order arrived.
    question: When did it arrive?
    why: We can refund an order for 30 days after it arrives.
    value: date
