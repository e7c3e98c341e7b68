version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD]
      except:
        # Google's AIPs return resources as they are, and name the values of nested enums without a prefix.
        - ENUM_VALUE_PREFIX
        - RPC_REQUEST_RESPONSE_UNIQUE
        - RPC_REQUEST_STANDARD_NAME
        - RPC_RESPONSE_STANDARD_NAME
    breaking:
      # The strictest rules, since a moved or renamed definition breaks the code of those who use a generated client.
      use: [FILE]
  - path: third_party/proto
    lint:
      ignore: [third_party/proto]
