"""A worker process: each line of input is a step on a thread whose state is in a shared database."""

import json
import sys

import numpy as np
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver

from cok_agent import create_chat_graph
from cok_agent.errors import ModelError
from tests.scripted import DOCUMENTS, RIGHT, WRONG, scripted

METADATA = {"score": np.float32(0.5), "page": np.int64(3), "vector": np.zeros(2), "nested": [{"rank": np.int32(1)}]}


def main(address):
    step = {}

    def respond(prompt):
        if "Correct facts" not in prompt:
            return WRONG
        if step.get("fail"):
            raise ConnectionError("The model went away.")
        return RIGHT

    with (PostgresSaver if address.startswith("postgres") else SqliteSaver).from_conn_string(address) as saver:
        saver.setup()
        model = scripted(respond)
        retriever = RunnableLambda(lambda _: [Document(DOCUMENTS[0], metadata=METADATA)])
        graph = create_chat_graph(model, retriever=retriever, checkpointer=saver)
        for line in sys.stdin:
            step = json.loads(line)
            model.prompts.clear()
            given = {"messages": [("user", step["say"])]} if "say" in step else None
            try:
                state = graph.invoke(given, {"configurable": {"thread_id": step["thread"]}})
                outcome = {"messages": [m.text for m in state["messages"]], "report": state["report"]}
            except ModelError as error:
                outcome = {"error": str(error)}
            print(json.dumps({**outcome, "calls": len(model.prompts)}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
