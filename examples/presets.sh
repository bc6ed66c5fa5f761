# A message of each preset, with its label. Each command prints a warming set.

coverset replay - --preset open-inference --classes bug,billing,other <<'EOF'
{"id":"r1","model_name":"triage","model_version":"3","outputs":[{"name":"predict_proba","shape":[2,3],"datatype":"FP32","data":[0.7,0.2,0.1,0.1,0.3,0.6]}]}
{"id":"r1:1","label":"other"}
EOF

coverset replay - --preset seldon-v2 --classes bug,billing <<'EOF'
{"id":"r1","model_name":"triage","outputs":[{"name":"predict_proba","shape":[1,2],"datatype":"FP32","data":[0.7,0.3]}]}
{"id":"r1","label":"bug"}
EOF

coverset replay - --preset seldon-v1 --label-preset seldon-v1 <<'EOF'
{"meta":{"puid":"r1"},"data":{"names":["bug","billing"],"ndarray":[[0.7,0.3]]}}
{"response":{"meta":{"puid":"r1"}},"truth":{"data":{"ndarray":[[1,0]]}}}
EOF

coverset replay - --preset tf-serving --classes bug,billing <<'EOF'
{"predictions":[[0.7,0.3]]}
{"id":"row-1","label":"bug"}
EOF

coverset replay - --preset huggingface <<'EOF'
[{"label":"POSITIVE","score":0.8},{"label":"NEGATIVE","score":0.2}]
{"id":"row-1","label":"POSITIVE"}
EOF

coverset replay - --preset torchserve <<'EOF'
{"tabby":0.61,"tiger_cat":0.2,"lynx":0.04}
{"id":"row-1","label":"tabby"}
EOF

coverset replay - --preset vertex <<'EOF'
{"predictions":[{"classes":["bug","billing"],"scores":[0.7,0.3]}]}
{"id":"row-1","label":"bug"}
EOF

coverset replay - --preset sagemaker --label-preset sagemaker --scale binary <<'EOF'
{"captureData":{"endpointOutput":{"data":"0.3","encoding":"CSV"}},"eventMetadata":{"eventId":"e9","inferenceId":"r1"}}
{"groundTruthData":{"data":"0","encoding":"CSV"},"eventMetadata":{"eventId":"r1"}}
EOF

coverset replay - --preset logprobs --classes A,B,C <<'EOF'
{"id":"c1","choices":[{"logprobs":{"content":[{"top_logprobs":[{"token":"A","logprob":-0.22},{"token":" A","logprob":-3.5},{"token":"B","logprob":-2}]}]}}]}
{"id":"c1","label":"B"}
EOF

coverset replay - --label-preset debezium <<'EOF'
{"id":9007199254740993123,"probs":{"bug":0.7,"billing":0.3}}
{"payload":{"before":null,"after":{"prediction_id":9007199254740993123,"label":"bug"},"op":"c"}}
EOF

coverset replay - --label-preset label-studio <<'EOF'
{"id":"r1","probs":{"bug":0.7,"billing":0.3}}
{"action":"ANNOTATION_CREATED","annotation":{"was_cancelled":false,"result":[{"value":{"choices":["bug"]}}]},"task":{"data":{"id":"r1"}}}
EOF
