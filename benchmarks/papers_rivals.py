"""XGBoost and an LSTM with the effluent paper's settings, each on its own library.

The papers' benchmark runs this file in whichever Python has those libraries. It imports nothing of wqdesk.
Arguments: the method, an .npz of x, y and one line of `tests` for each split, and an .npz to write.
"""

import sys

import numpy as np

NOT_INSTALLED = 3
LSTM_EPOCHS, LSTM_BATCH, LSTM_RATE = 200, 32, 0.003


def xgboost(x: np.ndarray, y: np.ndarray, tested: np.ndarray, seed: int) -> tuple[np.ndarray, int]:
    import xgboost

    settings = {"max_depth": 4, "max_leaves": 5, "seed": seed, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(x, y), 100)
    return booster.predict(xgboost.DMatrix(tested)), sum(len(tree.splitlines()) for tree in booster.get_dump())


def lstm(x: np.ndarray, y: np.ndarray, tested: np.ndarray, seed: int) -> tuple[np.ndarray, int]:
    """The paper gives only the 32 units. With random splits there is no sequence, so each sample is one step."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    seen, unseen = (torch.tensor((each - x.mean(0)) / x.std(0)).float()[:, None] for each in (x, tested))
    target = torch.tensor((y - y.mean()) / y.std()).float()
    memory, head = torch.nn.LSTM(x.shape[1], 32, batch_first=True), torch.nn.Linear(32, 1)
    weights = [*memory.parameters(), *head.parameters()]
    optimiser = torch.optim.Adam(weights, LSTM_RATE)
    for _ in range(LSTM_EPOCHS):
        for rows in torch.randperm(len(y)).split(LSTM_BATCH):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(head(memory(seen[rows])[0]).ravel(), target[rows]).backward()
            optimiser.step()
    return head(memory(unseen)[0]).detach().numpy().ravel() * y.std() + y.mean(), sum(w.numel() for w in weights)


def main(method: str, source: str, result: str) -> None:
    data, fit = np.load(source), {"XGBoost": xgboost, "LSTM": lstm}[method]
    x, y = data["x"], data["y"]
    try:
        fits = [fit(x[~test], y[~test], x[test], seed) for seed, test in enumerate(data["tests"])]
    except ModuleNotFoundError:
        sys.exit(NOT_INSTALLED)
    np.savez(result, estimates=[each[0] for each in fits], parameters=[each[1] for each in fits])


if __name__ == "__main__":
    main(*sys.argv[1:])
