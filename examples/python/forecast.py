"""From a NumPy array to a forecast. Start `fieldtwin serve` first."""
import io, json, numpy as np, requests

api, x, t = "http://127.0.0.1:8080/v1", (np.arange(32) + 0.5) / 32, 0.02 * np.arange(60)
dye = np.exp(4 * np.cos(2 * np.pi * (x - 0.8 * t[:, None])) - 4)  # [time, x]: dye going round a loop at 0.8 m/s
np.savez(file := io.BytesIO(), frames=np.repeat(dye[:, None], 8, axis=1), t=t, x=x, initial=dye[:1])
dataset = requests.post(f"{api}/datasets", files={"file": file.getvalue()}).json()["id"]

# The last event of a job's stream is the finished job.
wait = lambda reply: json.loads(requests.get(f"{api}/jobs/{reply.json()['id']}/events").text.splitlines()[-2].removeprefix("data: "))
physics = {"pde": "advection-diffusion", "params": {"velocity": 0.8, "diffusivity": 0}, "mesh": {"interval": [0, 1], "elements": 32, "periodic": True}}
model = wait(requests.post(f"{api}/jobs", json={"train": {"dataset": dataset, "physics": physics, "steps": 200}}))["result"]["model"]
job = wait(requests.post(f"{api}/jobs", json={"forecast": {"model": model, "dataset": dataset, "steps": 30}}))
field = np.load(io.BytesIO(requests.get(f"{api}/jobs/{job['id']}/artifacts/field.npz").content))  # t, x, mean, sd
