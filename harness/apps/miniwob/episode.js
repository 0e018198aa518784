// Added to each task's page. It starts a seeded episode with no time limit, and reports its first reward.
addEventListener("load", () => setTimeout(async () => {
  const seed = new URLSearchParams(location.search).get("seed");
  if (seed) {
    const endEpisode = core.endEpisode;
    core.endEpisode = (reward, ...rest) => {
      core.endEpisode = endEpisode;
      fetch(`/reward?is=${reward}`);
      return endEpisode(reward, ...rest);
    };
    Math.seedrandom(Number(seed));
    core.EPISODE_MAX_TIME = 600000;
    core.startEpisodeReal();
    // The tree of the page before this one stays for a moment.
    setTimeout(() => fetch("/reward?is=none"), 300);
  }
  location.replace(await (await fetch("/next")).text());
}));
