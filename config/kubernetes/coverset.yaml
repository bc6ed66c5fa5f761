# docs/configuration.md lists every option.
brokers: [kafka:9092]
appId: coverset
predictionsTopic: [predictions]
labelsTopic: [labels]
setsTopic: prediction-sets
alpha: 0.1

# Each key of the Secret "coverset" is a file in /run/secrets/coverset.
tokenFile: /run/secrets/coverset/token
# Leave this out if nothing sends records over HTTP.
apiTokenFile: /run/secrets/coverset/api-token
# tls: true
# saslMechanism: scram-sha-512
# saslUsername: coverset
# saslPasswordFile: /run/secrets/coverset/kafka-password
