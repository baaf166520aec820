"""Proof that the cases catch bugs, and blame no correct SDK: seeded faults and legal variations."""
