# The tools that the MCP conformance suite calls. The test uploads the files, and puts in their ids.
name: test_simple_text
nodes:
  - {name: Start, start: {}}
  - {name: Make, transform: {value: Some text}}
  - {name: Done, output: {}}
---
name: test_image_content
nodes:
  - {name: Start, start: {}}
  - {name: Make, transform: {value: {file_id: IMAGE_ID}}}
  - {name: Done, output: {}}
---
name: test_audio_content
nodes:
  - {name: Start, start: {}}
  - {name: Make, transform: {value: {file_id: AUDIO_ID}}}
  - {name: Done, output: {}}
---
name: test_embedded_resource
nodes:
  - {name: Start, start: {}}
  - {name: Make, transform: {value: {file_id: TEXT_ID}}}
  - {name: Done, output: {}}
---
name: test_multiple_content_types
nodes:
  - {name: Start, start: {}}
  - {name: Make, transform: {value: [{file_id: IMAGE_ID}, {file_id: TEXT_ID}]}}
  - {name: Done, output: {}}
---
name: test_error_handling
nodes:
  - {name: Start, start: {}}
  - {name: Fail, output: {action: error, message: It went wrong}}
---
name: test_tool_with_logging
nodes:
  - {name: Start, start: {}}
  - {name: First, reply: {text: Begun}}
  - {name: Second, reply: {text: Halfway}}
  - {name: Third, reply: {text: Nearly there}}
  - {name: Make, transform: {value: Finished}}
  - {name: Done, output: {}}
---
name: test_tool_with_progress
nodes:
  - {name: Start, start: {}}
  - {name: First, reply: {text: Begun}}
  - {name: Second, reply: {text: Halfway}}
  - {name: Third, reply: {text: Nearly there}}
  - {name: Make, transform: {value: Finished}}
  - {name: Done, output: {}}
---
name: regional
input_schema: {type: object, properties: {region: {type: string, x-mcp-header: Region}}}
nodes:
  - {name: Start, start: {}}
  - {name: Done, output: {}}
---
name: json_schema_2020_12_tool
input_schema:
  $schema: https://json-schema.org/draft/2020-12/schema
  type: object
  $defs:
    address: {$anchor: addressDef, type: object, properties: {street: {type: string}, city: {type: string}}}
  properties:
    name: {type: string}
    address: {$ref: "#/$defs/address"}
    contactMethod: {type: string, enum: [phone, email]}
    phone: {type: string}
    email: {type: string}
  allOf: [{anyOf: [{required: [phone]}, {required: [email]}]}]
  if: {properties: {contactMethod: {const: phone}}, required: [contactMethod]}
  then: {required: [phone]}
  else: {required: [email]}
  additionalProperties: false
nodes:
  - {name: Start, start: {}}
  - {name: Done, output: {}}
