# scripts/check-protos applies these rules.
version: v2
lint:
  use: [STANDARD]
  except:
    # The services' names are part of every call's path, and of the public contract.
    - SERVICE_SUFFIX
  ignore_only:
    # A link carries one message type both ways, and the same one over Unix sockets as over gRPC.
    RPC_REQUEST_RESPONSE_UNIQUE: [tilewire/v1/link.proto]
    RPC_REQUEST_STANDARD_NAME: [tilewire/v1/link.proto]
    RPC_RESPONSE_STANDARD_NAME: [tilewire/v1/link.proto]
breaking:
  use: [FILE]
