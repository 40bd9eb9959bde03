import { formatCount, plural } from '../../shared/format.ts'
import type { GatewayStatus } from '../../shared/gateway.ts'
import { savingOf } from './saving.ts'

function Share({
  label,
  tokens,
  most,
  isOwn,
}: {
  label: string
  tokens: number
  most: number
  isOwn?: true
}) {
  return (
    <div>
      <dt className="soft">{label}</dt>
      <dd>
        <span className="token-share" data-own={isOwn} style={{ width: `${(100 * tokens) / most}%` }} />
      </dd>
      <dd>{formatCount(tokens)}</dd>
    </div>
  )
}

function whyUnknown({ state, servers, tokensProblem }: GatewayStatus): string {
  if (state !== 'running' && state !== 'starting')
    return 'Start the gateway to see how many tokens it saves against listing every tool.'
  if (state === 'running' && servers.every((server) => server.state === 'failed'))
    return 'No server has answered, so there are no tokens to count.'
  return tokensProblem ?? "Counting the tokens of each server's tools…"
}

function Figures({ status }: { status: GatewayStatus }) {
  const saving = savingOf(status)
  if (!saving) return <p className="soft">{whyUnknown(status)}</p>
  const { listed, own, saved, tools, uncounted } = saving
  const isDirect = status.tools === 'direct'
  const [headline, remark] = isDirect
    ? ['No tokens saved', 'Every tool is listed. Choose Lua to list five instead.']
    : saved > 0
      ? [
          `${plural(saved, 'token')} saved a turn`,
          `${Math.floor((100 * saved) / listed)}% fewer, before the agent looks up a tool.`,
        ]
      : [`${plural(-saved, 'token')} more a turn`, 'So few tools cost less when they are listed.']
  const most = Math.max(listed, own, 1)
  return (
    <>
      <div>
        <h2>{headline}</h2>
        <p className="small soft">{remark}</p>
        <p className="small faint">
          An estimate, by o200k_base{uncounted > 0 && `, without ${plural(uncounted, 'server')}`}.
        </p>
      </div>
      <dl className="small">
        <Share label={`${plural(tools, 'tool')}, listed`} tokens={listed} most={most} />
        {!isDirect && <Share label="5 tools and instructions" tokens={own} most={most} isOwn />}
      </dl>
    </>
  )
}

export function TokenSaving({ status }: { status: GatewayStatus }) {
  return (
    <section className="token-saving" aria-label="Tokens">
      <Figures status={status} />
    </section>
  )
}
