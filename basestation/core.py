"""The base station's decisions, with no sockets, threads or clocks. Flight and replay both call this.

While the drone is disarmed, the core's state depends on the last few seconds of input alone. That is why a recording
that starts shortly before arming replays exactly.
"""

from dataclasses import replace

from alight.geometry import Array, Vector, as_vector
from alight.link.frames import unpack_all
from basestation.assistant.assistant import Assistant
from basestation.assistant.decision import Decision, Mode, Reason
from basestation.assistant.models import Models
from basestation.assistant.observation import Observation
from basestation.assistant.terrain import Terrain
from basestation.chooser import Chooser
from basestation.config import CoreConfig
from basestation.messages import Assistance, Output, Phase, Press, Tick
from basestation.supervisor.situation import Situation
from basestation.supervisor.supervisor import Supervisor


class Core:
    """Turns each tick's inputs into a command, by way of the assistant and the supervisor."""

    def __init__(self, config: CoreConfig, models: Models | None) -> None:
        self._config = config
        self._situation = Situation(cameras=tuple(config.rig.cameras), own_estimate=config.own_estimate)
        self._supervisor = Supervisor(config, self._situation.source)
        self.use(Assistant(models, rig=config.rig, policy=config.policy, coasting_s=config.fence.coasting_s))

    def use(self, assistant: Assistant) -> None:
        """Fly with this assistant. Change it only while the drone is disarmed, since the map is the assistant's."""
        self.assistant, self._chooser = assistant, Chooser(assistant)
        self._situation.rig_misfit = assistant.models.manifest.misfit(self._config.rig) if assistant.models else ""

    def step(self, tick: Tick, flown: Output | None = None) -> Output:
        """A replay gives the recorded output too: the drone in its inputs obeyed that, whatever is decided now."""
        situation, supervisor = self._situation, self._supervisor
        was_armed, losses = situation.armed, situation.arena_losses
        situation.update(tick)
        if situation.armed and (not was_armed or situation.arena_losses != losses):  # a new arena needs a new map
            self.assistant.reset()
            self._chooser = Chooser(self.assistant)
        supervisor.assess(situation, self.assistant.terrain if situation.armed else None, flown)
        self._choose(tick)
        decision, press = self._assist(tick), self._chooser.recent_press(tick.time)
        return Output(
            time=tick.time,
            command=supervisor.command(situation, decision, self.assistant.terrain),
            pose=situation.pose,
            phase=supervisor.phase,
            prompt=supervisor.prompt(tick.time),
            ready=supervisor.ready,
            armed=situation.armed,
            autopilot_mode=situation.autopilot.mode if situation.autopilot else "",
            mode=tick.mode,
            stick=as_vector(situation.stick),
            controls=supervisor.authority.buttons.source,
            battery_percent=situation.autopilot.battery_percent if situation.autopilot else None,
            alerts=supervisor.alerts(situation),
            assistance=_describe(decision, self.assistant.terrain, press) if decision else None,
            vitals=situation.vitals,
        )

    def _choose(self, tick: Tick) -> None:
        """A fault's landing takes the best ground in reach, whatever the pilot chose before or presses now."""
        authority = self._supervisor.authority
        if authority.facts.forced or authority.facts.unstoppable or tick.mode is Mode.MANUAL:
            self._chooser.withdraw()
        elif authority.phase in (Phase.FLYING, Phase.LAND) and self._situation.pose:
            self._chooser.take(tick.time, authority.buttons.pressed)

    def _assist(self, tick: Tick) -> Decision | None:
        """The assistant watches the whole flight, whoever is flying, so that its map is ready when it is needed."""
        pose, phase = self._situation.pose, self._supervisor.phase
        if not (pose and self._situation.armed):
            return None
        if phase in (Phase.RADIO, Phase.RETURN):
            self.assistant.let_go()
        if self._supervisor.insists:
            self.assistant.answer()
        self.assistant.mode = Mode.ASSIST if phase is Phase.LAND else tick.mode
        stick = self._supervisor.stick(self._situation)
        observation = Observation.at_pose(tick.time, pose, stick, unpack_all(tick.frames))
        decision = self.assistant.step(observation, tick.model_late)
        self._chooser.note(decision)
        terrain = self.assistant.terrain
        forced = self._supervisor.overrule(self._situation, pose, decision, terrain) if terrain else None
        if forced is None:
            return decision
        # The supervisor is landing it, on a refuge or wherever it can, so the assistant's candidate no longer holds.
        refuge = forced.target if forced.reason is Reason.CLEARING else None
        return replace(forced, candidate=refuge, on_platform=False)


def _describe(decision: Decision, terrain: Terrain | None, press: Press | None) -> Assistance:
    def optional(vector: Array | None) -> Vector | None:
        return None if vector is None else as_vector(vector)

    proposal, candidate = decision.proposal, decision.candidate
    below, ground_m = terrain.below() if terrain else ("unseen", 0.0)
    return Assistance(
        reason=decision.reason,
        velocity=as_vector(decision.velocity),
        action=optional(proposal.action if proposal else None),
        goal=optional(proposal.goal if proposal else None),
        confidence=proposal.confidence if proposal else 0.0,
        blended=optional(decision.blended),
        guarded=optional(decision.guarded),
        target=optional(decision.target),
        below=below,
        ground_m=ground_m,
        state=decision.state,
        health=decision.health,
        candidate=optional(candidate),
        on_platform=decision.on_platform,
        on_floor=bool(terrain and candidate is not None and not decision.on_platform and terrain.is_floor(candidate)),
        choice=decision.choice,
        press=press,
    )
