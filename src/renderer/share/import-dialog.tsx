import { plural } from '../../shared/format.ts'
import { describeImport, type ImportReport } from '../../shared/share.ts'
import { Banner } from '../components/banner.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Refusal } from '../components/refusal.tsx'
import { closeImports, isUnderWay, type Import } from './state.ts'

function Outcome({ report }: { report: ImportReport }) {
  const { problems, problemCount, remarks } = report
  return (
    <>
      <p role="status">{[describeImport(report), ...remarks].join(' ')}</p>
      {problemCount > 0 && (
        <Banner tone="warning">
          <strong>The file is cut or damaged.</strong> Only what is whole was read.
          {problems.map(({ line, message }, index) => (
            <p key={index}>
              Line {line} {message}
            </p>
          ))}
          {problemCount > problems.length && (
            <p>{plural(problemCount - problems.length, 'more line')} could not be read.</p>
          )}
        </Banner>
      )}
    </>
  )
}

export function ImportDialog({ imports }: { imports: Import[] }) {
  const isBusy = imports.some(isUnderWay)
  return (
    <Modal title="Import" form onDismiss={closeImports}>
      {imports.map((each) => (
        <div key={each.job} className="share-blocks share-import">
          <p className="mono soft">{each.name}</p>
          {isUnderWay(each) && <progress aria-label={`Importing ${each.name}`} value={each.done} />}
          {each.report && <Outcome report={each.report} />}
          <Refusal error={each.error} />
        </div>
      ))}
      <ModalButtons dismiss={isBusy ? 'Cancel' : null}>
        {!isBusy && (
          <button type="button" className="button primary" autoFocus onClick={closeImports}>
            Done
          </button>
        )}
      </ModalButtons>
    </Modal>
  )
}
