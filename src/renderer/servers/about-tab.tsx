import { plural } from '../../shared/format.ts'
import { TOKEN_ENCODING, type ServerDetail } from '../../shared/servers.ts'
import { Facts } from '../components/facts.tsx'
import { Marked, MarkedJson, Prose } from './marked.tsx'
import { Seen } from './seen.tsx'
import type { Figures } from './use-figures.ts'

export const toolTokens = ({ tools }: NonNullable<Figures['cost']>): number =>
  tools.reduce((sum, { tokens }) => sum + tokens, 0)

export function AboutTab({
  detail: { source, catalogue },
  cost,
}: {
  detail: ServerDetail
  cost: Figures['cost']
}) {
  const { serverInfo, protocolVersion, instructions, capabilities, seen } = catalogue
  return (
    <div
      className="scroller padded spaced about-server"
      role="group"
      aria-label="About the server"
      tabIndex={0}
    >
      <Facts
        facts={{
          Server: serverInfo && <Marked text={`${serverInfo.name} ${serverInfo.version ?? ''}`} />,
          Revision: protocolVersion && <Marked text={protocolVersion} />,
          'Reached by': (
            <span className="mono">
              <Marked text={source} />
            </span>
          ),
          'Every turn':
            cost &&
            `${plural(toolTokens(cost), 'token')} for the tools and ${plural(cost.instructions.tokens, 'token')} for the instructions (an estimate, by ${TOKEN_ENCODING})`,
          Introduction: seen ? (
            <Seen seen={seen} />
          ) : (
            'No answer to initialize or server/discover is recorded.'
          ),
        }}
      />
      <h3 className="caption">Instructions</h3>
      {instructions ? (
        <div className="card padded">
          <Prose text={instructions} />
        </div>
      ) : (
        <p className="faint">None given.</p>
      )}
      <h3 className="caption">Capabilities</h3>
      {capabilities ? <MarkedJson text={capabilities} /> : <p className="faint">None given.</p>}
    </div>
  )
}
