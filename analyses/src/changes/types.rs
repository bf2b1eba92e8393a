//! The 48 change types of Fluri and Gall's taxonomy, and how much each matters.

named_enum! {
    pub enum ChangeType {
        AddingAttributeModifiability = "ADDING_ATTRIBUTE_MODIFIABILITY",
        AddingClassDerivability = "ADDING_CLASS_DERIVABILITY",
        AddingMethodOverridability = "ADDING_METHOD_OVERRIDABILITY",
        AdditionalClass = "ADDITIONAL_CLASS",
        AdditionalFunctionality = "ADDITIONAL_FUNCTIONALITY",
        AdditionalObjectState = "ADDITIONAL_OBJECT_STATE",
        AlternativePartDelete = "ALTERNATIVE_PART_DELETE",
        AlternativePartInsert = "ALTERNATIVE_PART_INSERT",
        AttributeRenaming = "ATTRIBUTE_RENAMING",
        AttributeTypeChange = "ATTRIBUTE_TYPE_CHANGE",
        ClassRenaming = "CLASS_RENAMING",
        CommentDelete = "COMMENT_DELETE",
        CommentInsert = "COMMENT_INSERT",
        CommentMove = "COMMENT_MOVE",
        CommentUpdate = "COMMENT_UPDATE",
        ConditionExpressionChange = "CONDITION_EXPRESSION_CHANGE",
        DecreasingAccessibilityChange = "DECREASING_ACCESSIBILITY_CHANGE",
        DocDelete = "DOC_DELETE",
        DocInsert = "DOC_INSERT",
        DocUpdate = "DOC_UPDATE",
        IncreasingAccessibilityChange = "INCREASING_ACCESSIBILITY_CHANGE",
        MethodRenaming = "METHOD_RENAMING",
        ParameterDelete = "PARAMETER_DELETE",
        ParameterInsert = "PARAMETER_INSERT",
        ParameterOrderingChange = "PARAMETER_ORDERING_CHANGE",
        ParameterRenaming = "PARAMETER_RENAMING",
        ParameterTypeChange = "PARAMETER_TYPE_CHANGE",
        ParentClassChange = "PARENT_CLASS_CHANGE",
        ParentClassDelete = "PARENT_CLASS_DELETE",
        ParentClassInsert = "PARENT_CLASS_INSERT",
        ParentInterfaceChange = "PARENT_INTERFACE_CHANGE",
        ParentInterfaceDelete = "PARENT_INTERFACE_DELETE",
        ParentInterfaceInsert = "PARENT_INTERFACE_INSERT",
        RemovedClass = "REMOVED_CLASS",
        RemovedFunctionality = "REMOVED_FUNCTIONALITY",
        RemovedObjectState = "REMOVED_OBJECT_STATE",
        RemovingAttributeModifiability = "REMOVING_ATTRIBUTE_MODIFIABILITY",
        RemovingClassDerivability = "REMOVING_CLASS_DERIVABILITY",
        RemovingMethodOverridability = "REMOVING_METHOD_OVERRIDABILITY",
        ReturnTypeChange = "RETURN_TYPE_CHANGE",
        ReturnTypeDelete = "RETURN_TYPE_DELETE",
        ReturnTypeInsert = "RETURN_TYPE_INSERT",
        StatementDelete = "STATEMENT_DELETE",
        StatementInsert = "STATEMENT_INSERT",
        StatementOrderingChange = "STATEMENT_ORDERING_CHANGE",
        StatementParentChange = "STATEMENT_PARENT_CHANGE",
        StatementUpdate = "STATEMENT_UPDATE",
        UnclassifiedChange = "UNCLASSIFIED_CHANGE",
    }
}

named_enum! {
    pub enum Significance {
        None = "NONE",
        Low = "LOW",
        Medium = "MEDIUM",
        High = "HIGH",
        Crucial = "CRUCIAL",
    }
}

impl ChangeType {
    /// `exposed` says whether the member is declared public or protected.
    pub fn significance(self, exposed: bool) -> Significance {
        use ChangeType::*;
        match self {
            CommentDelete | CommentInsert | CommentMove | CommentUpdate | DocDelete | DocInsert
            | DocUpdate | UnclassifiedChange => Significance::None,
            AdditionalClass
            | AdditionalFunctionality
            | AdditionalObjectState
            | AddingAttributeModifiability
            | AddingClassDerivability
            | AddingMethodOverridability
            | StatementInsert
            | StatementUpdate
            | StatementOrderingChange => Significance::Low,
            IncreasingAccessibilityChange
            | ParameterRenaming
            | StatementDelete
            | ConditionExpressionChange
            | StatementParentChange
            | AlternativePartInsert
            | AlternativePartDelete => Significance::Medium,
            ClassRenaming | MethodRenaming | AttributeRenaming => {
                if exposed {
                    Significance::High
                } else {
                    Significance::Medium
                }
            }
            DecreasingAccessibilityChange => Significance::High,
            RemovedClass
            | RemovedFunctionality
            | RemovedObjectState
            | AttributeTypeChange
            | RemovingAttributeModifiability
            | ParameterInsert
            | ParameterDelete
            | ParameterTypeChange
            | ParameterOrderingChange
            | ReturnTypeInsert
            | ReturnTypeDelete
            | ReturnTypeChange => {
                if exposed {
                    Significance::Crucial
                } else {
                    Significance::High
                }
            }
            RemovingMethodOverridability
            | RemovingClassDerivability
            | ParentClassInsert
            | ParentClassDelete
            | ParentClassChange
            | ParentInterfaceInsert
            | ParentInterfaceDelete
            | ParentInterfaceChange => Significance::Crucial,
        }
    }
}

/// The types for something that was inserted, deleted or updated.
#[derive(Clone, Copy)]
pub struct Family(pub ChangeType, pub ChangeType, pub ChangeType);

impl Family {
    pub const CLASS: Self =
        Self(ChangeType::AdditionalClass, ChangeType::RemovedClass, ChangeType::ClassRenaming);
    pub const FUNCTION: Self = Self(
        ChangeType::AdditionalFunctionality,
        ChangeType::RemovedFunctionality,
        ChangeType::MethodRenaming,
    );
    pub const FIELD: Self = Self(
        ChangeType::AdditionalObjectState,
        ChangeType::RemovedObjectState,
        ChangeType::AttributeRenaming,
    );
    pub const COMMENT: Self =
        Self(ChangeType::CommentInsert, ChangeType::CommentDelete, ChangeType::CommentUpdate);
    pub const DOC: Self = Self(ChangeType::DocInsert, ChangeType::DocDelete, ChangeType::DocUpdate);
    pub const PARENT_CLASS: Self =
        Self(ChangeType::ParentClassInsert, ChangeType::ParentClassDelete, ChangeType::ParentClassChange);
    pub const PARENT_INTERFACE: Self = Self(
        ChangeType::ParentInterfaceInsert,
        ChangeType::ParentInterfaceDelete,
        ChangeType::ParentInterfaceChange,
    );
    pub const RETURN_TYPE: Self =
        Self(ChangeType::ReturnTypeInsert, ChangeType::ReturnTypeDelete, ChangeType::ReturnTypeChange);
    pub const STATEMENT: Self =
        Self(ChangeType::StatementInsert, ChangeType::StatementDelete, ChangeType::StatementUpdate);
    pub const UNCLASSIFIED: Self = Self::only(ChangeType::UnclassifiedChange);

    pub const fn only(change_type: ChangeType) -> Self {
        Self(change_type, change_type, change_type)
    }

    /// The type for something that is on the sides given.
    pub fn pick(self, in_old: bool, in_new: bool) -> ChangeType {
        match (in_old, in_new) {
            (false, _) => self.0,
            (_, false) => self.1,
            _ => self.2,
        }
    }
}
