// Streams 4K frames through the gateway, with nothing but generated stubs and gRPC's default limits.
// Each frame is a white bar on black, and the program prints how many edge pixels came back.
//
//	examples/go/build
//	build/examples/stream_4k -server 127.0.0.1:7470 -frames 30
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	api "tilewire/api/tilewire/v1"
)

const width, height, chunkBytes = 3840, 2160, 1 << 20

// A graph file in JSON is this message as it stands.
const graphJSON = `{
  "inputs": [{"name": "gray", "format": "u8"}],
  "nodes": [{"op": "sobel_3x3", "inputs": ["gray"], "outputs": ["gx", "gy"]},
            {"op": "magnitude", "inputs": ["gx", "gy"], "outputs": ["strength"]},
            {"op": "threshold", "inputs": ["strength"], "outputs": ["edges"], "params": {"value": 100}}],
  "outputs": ["edges"]}`

type request = api.StreamFramesRequest

// A bar from the top of the picture, which grows with each frame.
func picture(number int) []byte {
	pixels := make([]byte, width*height)
	for y := 0; y < 100*(number+1) && y < height; y++ {
		copy(pixels[y*width+1000:], bytes.Repeat([]byte{255}, 200))
	}
	return pixels
}

func frameMessages(number int) []*request {
	begin := &api.StreamFramesRequest_FrameBegin{Timestamp: int64(number)}
	messages := []*request{{Kind: &api.StreamFramesRequest_FrameBegin_{FrameBegin: begin}}}
	for pixels := bytes.NewBuffer(picture(number)); pixels.Len() > 0; {
		chunk := &api.Chunk{Value: "gray", Data: pixels.Next(chunkBytes)}
		messages = append(messages, &request{Kind: &api.StreamFramesRequest_Chunk{Chunk: chunk}})
	}
	end := &api.StreamFramesRequest_FrameEnd{}
	return append(messages, &request{Kind: &api.StreamFramesRequest_FrameEnd_{FrameEnd: end}})
}

// Send waits while the gateway is full, so it needs a goroutine of its own. If it fails, Recv says why.
func send(stream api.VisionGraph_StreamFramesClient, frames int) {
	defer stream.CloseSend()
	for number := 0; number < frames; number++ {
		for _, message := range frameMessages(number) {
			if stream.Send(message) != nil {
				return
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	server := flag.String("server", "127.0.0.1:7470", "the coordinator's HOST:PORT")
	frames := flag.Int("frames", 10, "how many frames to send")
	flag.Parse()

	connection, err := grpc.Dial(*server, grpc.WithInsecure())
	check(err)
	defer connection.Close()
	stream, err := api.NewVisionGraphClient(connection).StreamFrames(context.Background())
	check(err)

	graph := &api.Graph{}
	check(protojson.Unmarshal([]byte(graphJSON), graph))
	open := &api.StreamFramesRequest_Open{Spec: &api.StreamSpec{
		Source:     &api.StreamSpec_Graph{Graph: graph},
		InputSizes: map[string]*api.Size{"gray": {Width: width, Height: height}},
	}}
	check(stream.Send(&request{Kind: &api.StreamFramesRequest_Open_{Open: open}}))
	go send(stream, *frames)

	// The chunks before each result are that frame's output.
	var edges []byte
	for {
		response, err := stream.Recv()
		if err == io.EOF {
			return
		}
		check(err)
		edges = append(edges, response.GetChunk().GetData()...)
		if result := response.GetFrameResult(); result != nil {
			if result.Error != nil {
				log.Fatalf("frame %d: %s", result.Timestamp, result.Error.Message)
			}
			fmt.Printf("frame %d: %d bytes, %d edge pixels\n", result.Timestamp, len(edges), bytes.Count(edges, []byte{255}))
			edges = edges[:0]
		}
	}
}
