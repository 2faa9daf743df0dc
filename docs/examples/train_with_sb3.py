"""Trains an assistant on the paper's task with stable-baselines3's TD3, and measures it.

pip install ".[gym]" stable-baselines3
python docs/examples/train_with_sb3.py 200000
"""

import sys

import gymnasium
import numpy as np
from stable_baselines3 import TD3
from stable_baselines3.common.noise import OrnsteinUhlenbeckActionNoise


def main(steps=200_000, flights=20):
    env = gymnasium.make("alight_tools:Alight/Landing-v0")
    noise = OrnsteinUhlenbeckActionNoise(mean=np.zeros(3), sigma=np.full(3, 0.2))
    agent = TD3("MlpPolicy", env, gamma=0.99, batch_size=64, action_noise=noise, seed=0)
    agent.learn(steps)

    returns, safe = np.zeros(flights), 0
    for flight in range(flights):
        observation, info = env.reset(seed=1000 + flight)
        terminated = truncated = False
        while not (terminated or truncated):
            action, _ = agent.predict(observation, deterministic=True)
            observation, reward, terminated, truncated, info = env.step(action)
            returns[flight] += reward
        safe += info.get("is_success", False)
    print(f"{safe} of {flights} landings were safe. The mean return was {returns.mean():.1f}.")
    return agent


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
