# Predictions from KServe, Triton or MLServer, and labels from a database table through Debezium.
# docs/presets.md describes each preset.

brokers: [127.0.0.1:9092]

predictionsTopic: [triage-responses]
preset: open-inference
# The protocol carries no class names.
classes: [bug, billing, other]

labelsTopic: [helpdesk.public.reviews]
labelPreset: debezium
# The preset reads the columns prediction_id and label. These paths name others.
labelIdFrom: (value.payload || value).after.request_id
labelFrom: (value.payload || value).after.category
labelHorizon: 30d
