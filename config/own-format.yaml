# One topic of your own events, in Avro or Protobuf, on a cluster that needs a login:
#   {"type": "scored", "ticket": 17, "output": {"logits": [2.1, 0.3, -1]}, "version": "v3", "tier": "gold"}
#   {"type": "resolved", "ticket": 17, "category": "bug"}
# Paths are JMESPath over value, key and headers: see docs/records.md.

brokers: [kafka.example.com:9093]
tls: true
saslMechanism: scram-sha-512
saslUsername: coverset
registryUrl: https://registry.example.com
registryUsername: coverset
# Keep the passwords out of this file: set COVERSET_SASL_PASSWORD and COVERSET_REGISTRY_PASSWORD.

predictionsTopic: [tickets]
labelsTopic: [tickets]
# Events of any other type are skipped.
predictionsWhere: value.type == 'scored'
labelsWhere: value.type == 'resolved'

idFrom: value.ticket
probsFrom: value.output.logits
scale: logits
classes: [bug, billing, other]
modelFrom: value.version
labelFrom: value.category

# Keep the promise in each region, which a header names.
groupFrom: headers."x-region"
by: group

# Copied to each set, for those who consume it.
passFields: [tier]
