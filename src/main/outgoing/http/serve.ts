// Takes a request to where it is answered.
import { messageOf } from '../../../shared/errors.ts'
import {
  exchangeOf,
  headersOf,
  isCancelled,
  pathOf,
  type Destination,
  type Request,
  type Response,
  type Run,
} from './call.ts'
import { forward } from './forward.ts'
import { replay } from './replay.ts'

export async function serve(run: Run, to: Destination, request: Request, response: Response): Promise<void> {
  // Each error is followed by `close`, which is what a call acts on.
  for (const side of [request, response] as const) side.on('error', () => {})
  const exchange = exchangeOf(request, to)
  const call = { request, response, to, path: pathOf(request), headers: headersOf(request), exchange }
  const { mocks } = run.tap
  try {
    await (mocks ? replay(run, mocks, call) : forward(run, call))
  } catch (error) {
    if (!isCancelled(request))
      run.tap.warn(`A call to ${exchange.target} could not be answered: ${messageOf(error)}.`)
    response.destroy(new Error(messageOf(error)))
  }
}
