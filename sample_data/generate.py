"""Writes the sample files beside this script. Every row is generated; none is real."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def sales(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """sales = 4 + 0.045 tv + 0.19 radio + a step for each region + noise. Print does nothing."""
    steps = {"east": 0.0, "north": 1.5, "south": -1.2, "west": 0.4}
    frame = pd.DataFrame(
        {
            "tv": random.uniform(5, 300, rows).round(1),
            "radio": random.uniform(0, 50, rows).round(1),
            "print": random.gamma(3, 10, rows).round(1),
            "region": random.choice(list(steps), rows),
        }
    )
    signal = 4 + 0.045 * frame.tv + 0.19 * frame.radio + frame.region.map(steps)
    return frame.assign(sales=(signal + random.normal(0, 1.3, rows)).round(1))


def machine_energy(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """energy_kwh = -22 + 5.8 hours + 0.55 load + 0.7 temperature + noise. The rest do nothing."""
    hours = random.uniform(4, 16, rows)
    load = random.uniform(35, 95, rows)
    temperature = random.normal(22, 6, rows)
    energy = -22 + 5.8 * hours + 0.55 * load + 0.7 * temperature + random.normal(0, 5, rows)
    return pd.DataFrame(
        {
            "operating_hours": hours.round(1),
            "average_load_pct": load.round(),
            "ambient_temperature_c": temperature.round(1),
            "runtime_minutes": (60 * hours + random.normal(0, 10, rows)).round(),
            "vibration_mm_s": (1 + 0.01 * load + random.gamma(4, 0.4, rows)).round(2),
            "humidity_pct": random.normal(50, 9, rows).round(),
            "oil_pressure_bar": random.normal(4, 0.3, rows).round(2),
            "noise_db": (70 + 0.04 * load + random.normal(0, 3, rows)).round(1),
            "energy_kwh": energy.round(1),
        }
    )


def wages(workers: int, random: np.random.Generator) -> pd.DataFrame:
    """log(wage) = 2.8 + 0.1 union + 0.02 tenure + the worker's and the year's effects + noise.

    Better paid workers are more often in a union, so without their effects it looks like more.
    """
    worker, year = np.repeat(np.arange(workers), 6), np.tile(np.arange(6), workers)
    ability, rows = random.normal(0, 0.3, workers)[worker], 6 * workers
    union = 1 * (2 * ability + random.normal(size=rows) > 0.5)
    tenure = np.minimum(
        random.integers(0, 12, workers)[worker] + year, random.integers(1, 30, rows)
    )
    noise = random.normal(0, 0.15, rows)
    wage = np.exp(2.8 + 0.1 * union + 0.02 * tenure + ability + 0.03 * year + noise)
    names = {"worker": [f"W{1001 + each}" for each in worker], "year": 2018 + year}
    frame = pd.DataFrame({**names, "union": union, "tenure": tenure, "wage": wage.round(2)})
    return frame[random.random(rows) < 0.7]


def houses(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """log(price) = 8.6 + 0.8 log(area) + a dip at 45 years old + the district's effect + noise.

    It falls by 0.04 for each km to a station, except in the hills. The door's number is idle.
    """
    area, age = random.lognormal(4.6, 0.35, rows).round(), random.integers(0, 120, rows)
    effects = {"centre": 0.35, "hills": 0.1, "harbour": 0.0, "suburbs": -0.15}
    district = pd.Series(random.choice(list(effects), rows))
    station = random.uniform(0.1, 9, rows).round(1)
    dip = -0.3 * np.exp(-(((age - 45) / 30) ** 2))
    place = district.map(effects) - 0.04 * station * (district != "hills")
    price = np.exp(8.6 + 0.8 * np.log(area) + dip + place + random.normal(0, 0.08, rows))
    features = {"area": area, "age": age, "district": district, "station_km": station}
    return pd.DataFrame(
        {**features, "door": random.integers(1, 99, rows), "price": price.round(-2)}
    )


def write_all(folder: Path) -> None:
    random = np.random.default_rng(7)
    shops = sales(200, random)
    shops.loc[[17, 88, 140], "radio"] = np.nan
    shops.loc[61, "sales"] = np.nan
    new_shops = sales(5, random).drop(columns="sales")
    new_shops.loc[2, "region"] = "central"
    new_shops.loc[3, "radio"] = np.nan
    new_shops.loc[4, "tv"] = 420.0
    files = {
        "sales.csv": shops,
        "sales_new.csv": new_shops,
        "machine_energy.csv": machine_energy(120, random),
        "machine_energy_new.csv": machine_energy(3, random).drop(columns="energy_kwh"),
        "wages.csv": wages(300, random),
        "houses.csv": houses(1000, random),
    }
    for name, frame in files.items():
        frame.to_csv(folder / name, index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    write_all(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
