"""The keyless assessor: retrieval and an entailment model, on the CPU."""
