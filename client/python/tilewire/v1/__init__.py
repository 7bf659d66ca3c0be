"""The messages of proto/tilewire/v1, as protoc generates them."""
