"""Holds what the server signs against libraries that share no code with gfxkiln."""

import base64
import copy
import hashlib
import json

import gfxkiln
from google.protobuf.json_format import Parse, ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey  # type: ignore[attr-defined, unused-ignore]
from service_case import ServiceCase


class EnvelopeTest(ServiceCase):
    def setUp(self) -> None:
        super().setUp()
        self.bundle = gfxkiln.fetch(self.model, chip="cpu")
        signed = json.loads((self.bundle.directory / "attestations.json").read_bytes())
        self.envelopes = [
            Envelope.from_dict(copy.deepcopy(envelope))
            for envelope in signed["attestations"]
        ]
        public = base64.b64decode(signed["keys"][0])
        self.key = SSlibKey(
            hashlib.sha256(public).hexdigest(),
            "ed25519",
            "ed25519",
            {"public": public.hex()},
        )

    def test_securesystemslib_accepts_each_envelope_and_no_changed_one(self) -> None:
        self.assertEqual(len(self.envelopes), 2)
        for envelope in self.envelopes:
            self.assertEqual(list(envelope.verify([self.key], 1)), [self.key.keyid])
            envelope.payload += b" "
            with self.assertRaises(VerificationError):
                envelope.verify([self.key], 1)

    def test_in_toto_reads_the_statements_and_the_slsa_provenance(self) -> None:
        predicates = {}
        for envelope in self.envelopes:
            statement = Parse(envelope.payload, statement_pb2.Statement())
            Statement.copy_from_pb(statement).validate()
            for subject in statement.subject:
                content = (self.bundle.directory / subject.name).read_bytes()
                self.assertEqual(
                    subject.digest["sha256"], hashlib.sha256(content).hexdigest()
                )
            predicates[statement.predicate_type] = json.loads(envelope.payload)[
                "predicate"
            ]

        provenance = ParseDict(
            predicates["https://slsa.dev/provenance/v1"], Provenance()
        )

        self.assertEqual(
            provenance.build_definition.external_parameters["chip"], self.bundle.chip
        )
        self.assertIn(
            "iree-3.14.0",
            [one.name for one in provenance.build_definition.resolved_dependencies],
        )
