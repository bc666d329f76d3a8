import type { Destination, Load, Target } from '../connectors/connector.ts'
import { connectorFor } from '../connectors/index.ts'
import { type Diagnostic, diagnosticsOf, HydraError, placed } from '../core/diagnostics/diagnostic.ts'
import type { LoadSettings } from '../core/endpoints/endpoint.ts'
import type { DeclaredDestination } from '../core/manifest/read-endpoints.ts'
import type { Job } from '../core/manifest/read-job.ts'
import { type JobPlan, planJob } from '../core/plan/plan-job.ts'
import { type PlanContext, stepContext } from '../core/plan/step-context.ts'
import type { Relation } from '../core/relation/relation.ts'
import { EngineError } from '../engine/engine.ts'
import { needsTarget, planLoad } from '../load/plan-load.ts'
import type { Session } from './session.ts'

export type Ends = NonNullable<Job['pipeline']>

export function planContext({ bindings, emit }: Session, isQuiet = false): PlanContext {
  return { bindings, notify: (notice) => (isQuiet ? undefined : emit({ kind: 'notice', ...notice })) }
}

/** Plans the main stream, up to and including step `stepCount`. */
export function planSteps(
  job: Job,
  { from }: Ends,
  session: Session,
  { stepCount = job.steps.length, isQuiet = false } = {},
): Promise<JobPlan> {
  return session.drive(
    planJob(job, { from: from.name, steps: job.steps.slice(0, stepCount) }, planContext(session, isQuiet)),
  )
}

/** A job's destination, with every failure placed in its manifest. */
export class Outlet {
  readonly declared: DeclaredDestination
  readonly settings: LoadSettings
  readonly destination: Destination
  readonly #session: Session
  #target: Promise<Target | undefined> | undefined

  private constructor(
    declared: DeclaredDestination,
    settings: LoadSettings,
    destination: Destination,
    session: Session,
  ) {
    this.declared = declared
    this.settings = settings
    this.destination = destination
    this.#session = session
  }

  static async open(declared: DeclaredDestination, session: Session): Promise<Outlet> {
    const settings = declared.bind(session.bindings)
    const destination = (await connectorFor(declared.endpoint)).openDestination?.(settings, session)
    if (!destination) throw new TypeError(`The connector ${declared.endpoint.type} has no destination`)
    return new Outlet(declared, settings.load, destination, session)
  }

  get label(): string {
    return `destination ${this.declared.name}`
  }

  async placing<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      this.#session.signal.throwIfAborted()
      // The engine reads the sources while it writes, so its failures may be anyone's.
      if (error instanceof EngineError) throw error
      throw placed(error, { span: this.declared.locate(), step: this.label })
    }
  }

  /** Lines the rows up with the target. With no rows to go by, it only checks that the target can be read. */
  async plan(rows: Relation | undefined, isQuiet = false): Promise<Load | undefined> {
    const { abilities } = this.declared.endpoint
    const isNeeded = needsTarget(rows, this.settings, abilities)
    if (isNeeded) this.#target ??= this.placing(() => this.destination.describe())
    const target = isNeeded ? await this.#target : undefined
    const step = stepContext(this.label, this.declared.locate, planContext(this.#session, isQuiet))
    return rows && planLoad(rows, target, this.settings, abilities, step)
  }
}

export interface Checked {
  readonly plan: JobPlan
  readonly outlet: Outlet
  readonly load: Load | undefined
}

/**
 * The checks that need no rows, on both ends and every step, with all their problems in one error. `use` gets the
 * result while the destination is open. With `claims`, other runs on the same target wait until it is done.
 */
export async function withChecks<Result>(
  job: Job,
  ends: Ends,
  session: Session,
  claims: boolean,
  use: (checked: Checked) => Promise<Result>,
): Promise<Result> {
  const diagnostics: Diagnostic[] = []
  const collecting = <Value>(work: Promise<Value>): Promise<Value | undefined> =>
    work.catch((error: unknown) => {
      if (!(error instanceof HydraError)) throw error
      diagnostics.push(...diagnosticsOf(error))
      return undefined
    })
  const outlet = await collecting(Outlet.open(ends.to, session))
  try {
    const reach = async ({ destination }: Outlet): Promise<true> => {
      await destination.probe()
      if (claims) await destination.claim?.()
      return true
    }
    const isReached = outlet && (await collecting(outlet.placing(() => reach(outlet))))
    const plan = await collecting(planSteps(job, ends, session, { isQuiet: claims }))
    const load = isReached && (await collecting(outlet.plan(plan?.result, claims)))
    if (!outlet || !plan || diagnostics.length > 0) throw new HydraError(diagnostics)
    return await use({ plan, outlet, load })
  } finally {
    await outlet?.destination.close()
  }
}
